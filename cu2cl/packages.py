"""The system packages on which optional parts of the support library are built."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Package:
    title: str
    part: str  # of the support library
    replaces: str  # NVIDIA's library
    header: str
    library: str | None  # without "lib"; None if it is all in its header
    debian: str

    @property
    def prefix(self) -> str:
        """Of the variables by which a build is told where it is."""
        return self.title.upper()

    @property
    def cflags_variable(self) -> str:
        return f"{self.prefix}_CFLAGS"

    @property
    def libs_variable(self) -> str:
        return f"{self.prefix}_LIBS"

    @property
    def link_flags(self) -> list[str]:
        return [f"-l{self.library}"] if self.library else []


PACKAGES = (
    Package("CLBlast", "blas", "cuBLAS", "clblast_c.h", "clblast", "libclblast-dev"),
    Package("VkFFT", "fft", "cuFFT", "vkFFT.h", None, "libvkfft-dev"),
    # Each is also named in scripts/setup.sh.
)


def packages_for(parts: Collection[str]) -> tuple[Package, ...]:
    return tuple(package for package in PACKAGES if package.part in parts)
