# shellcheck shell=bash
# Installs what cu2cl needs and the machine lacks. Sourced from the repository's root, it gives
#
#   setup [EXTRAS]    EXTRAS are those of pyproject.toml, such as "test" or "test,lint"
#
# System packages come from apt, and Python packages go into .venv, which it puts on the PATH.

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

# Prints the name of a Python that is new enough and can make virtual environments.
find_python() {
    local python
    for python in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}

venv_package() {
    if python3 -c 'import sys; sys.exit(sys.version_info >= (3, 11))' 2>/dev/null; then
        echo python3.11-venv # the system's own Python is too old
    else
        echo python3-venv
    fi
}

have_opencl_sdk() {
    # shellcheck disable=SC2086 # these variables hold several words
    printf '#include <CL/cl.h>\nint main() { return clFinish(0); }\n' |
        ${CXX:-g++} ${OPENCL_CFLAGS:-} -x c++ - ${OPENCL_LIBS:--lOpenCL} -o /dev/null 2>/dev/null
}

have_header() {
    local compiler=${CXX:-g++}
    # shellcheck disable=SC2086 # these variables hold several words
    printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | $compiler $2 -E -x c++ - &>/dev/null
}

have_opencl_driver() {
    [ -n "${OCL_ICD_FILENAMES:-}${OCL_ICD_VENDORS:-}" ] || compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null
}

# Prints a line for each missing thing: its Debian package, then what it is.
missing_packages() {
    local compiler=${CXX:-g++}
    find_python >/dev/null || echo "$(venv_package) Python 3.11 or later, with its venv module"
    have "${compiler%% *}" || echo "g++ C and C++ compilers"
    have make || echo "make GNU make"
    have_opencl_sdk || echo "ocl-icd-opencl-dev the OpenCL headers and loader"
    have_opencl_driver || echo "pocl-opencl-icd PoCL, an OpenCL device that runs on the CPU"
    if [[ $1 == *test* ]]; then
        have_header clblast_c.h "${CLBLAST_CFLAGS:-}" || echo "libclblast-dev CLBlast, which stands for cuBLAS"
        have_header vkFFT.h "${VKFFT_CFLAGS:-}" || echo "libvkfft-dev VkFFT, which stands for cuFFT"
        have ccache || echo "ccache Ccache, with which the tests' builds share their objects"
        have cmake || echo "cmake CMake"
        have ninja || echo "ninja-build Ninja"
        have chromium || echo "chromium Chromium, in which the review page is tested"
        have git || echo "git Git"
        have oclgrind || echo "oclgrind Oclgrind, the simulator behind verify --sanitize"
    fi
}

install_system_packages() {
    local missing package purpose packages=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    missing=$(missing_packages "$1")
    [ -n "$missing" ] || return 0
    say "This machine lacks:"
    while read -r package purpose; do
        say "  - $purpose ($package on Debian)"
        packages+=("$package")
    done <<<"$missing"
    if ! have apt-get; then
        say "Install them with your system's package manager, then run this again."
        return 2
    fi
    if [ "$(id -u)" != 0 ]; then
        if ! have sudo; then
            say "As root, run: apt-get install ${packages[*]}"
            return 2
        fi
        as_root=(sudo "${as_root[@]}")
    fi
    say "Installing them with apt-get."
    "${as_root[@]}" apt-get update -qq >&2 || say "Going on with the package lists at hand."
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${packages[@]}" >&2
}

install_python_packages() {
    local mark=".venv/installed-$1" python
    if ! .venv/bin/python -c 'import pip' 2>/dev/null; then
        python=$(find_python) || {
            say "cu2cl needs Python 3.11 or later, with its venv module."
            return 2
        }
        "$python" -m venv --clear .venv
    fi
    if [ "$(cat "$mark" 2>/dev/null)" != "$PWD $(cksum <pyproject.toml)" ]; then
        say "Installing cu2cl and its Python packages into .venv."
        .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable ".${1:+[$1]}" >&2
        echo "$PWD $(cksum <pyproject.toml)" >"$mark"
    fi
}

setup() {
    install_system_packages "${1:-}"
    install_python_packages "${1:-}"
    PATH="$PWD/.venv/bin:$PATH"
}
