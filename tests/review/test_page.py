"""The page, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "these tests need chromium on the PATH; ./run-tests installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(cuda, browser):
    """Opens the page of an output. It must load nothing else and report no error."""
    page = browser.new_page(viewport={"width": 1400, "height": 800}, color_scheme="light")
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    path = cuda.folder / "review.html"

    def show(folder="out", *options):
        result = cuda.cu2cl("diff", folder, "--html", path, *options)
        assert (result.returncode, result.stdout) == (0, ""), result.stderr
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert (problems, requests) == ([], [path.as_uri()])


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def test_keys_step_through_changes_and_files(show, out):
    page = show()
    details = page.locator("#details")
    page.locator(".row", has_text="bias) {").click()
    press(page, "kj")
    expect(page.locator(".selected del")).to_have_text(["__global__"])
    expect(details).to_contain_text("main.cu:6 → main.cl:")
    expect(details.locator("tr").first).to_contain_text("exact__global____global__ → __kernel")
    press(page, "jk")
    expect(details).to_contain_text("main.cu:6 →")
    press(page, "]")
    expect(page.locator("#tree [aria-current]")).to_contain_text("kernels.cuh")
    press(page, "k")  # from the first change of a file to the last of the one before
    expect(page.locator(".selected")).to_contain_text("// The kernels and device variables")
    expect(page.locator(".selected")).to_be_in_viewport()


def test_the_filter_leaves_what_needs_attention(show, out):
    page = show()
    press(page, "aj")
    expect(page.locator("#tree .file:visible")).to_have_count(1)
    expect(page.locator(".half")).to_have_count(1)
    expect(page.locator("#details tr").first).to_contain_text("approximate__expf")
    expect(page.locator("#details")).to_contain_text("1 of 1")
    press(page, "a")
    expect(page.locator("#tree .file:visible")).to_have_count(2)
    expect(page.locator(".selected")).to_contain_text("native_exp")


def test_instances_folds_and_moves(show, out):
    page = show()
    page.get_by_label("Filter files").fill("KERNELS.CL")
    page.keyboard.press("Enter")
    tabs = page.get_by_role("group", name="Instances").last.get_by_role("button")
    expect(tabs).to_have_text(["<float>", "<int>"])
    tabs.last.click()
    expect(page.locator("ins", has_text="scale_")).to_have_text(["scale_int"])
    press(page, "i")
    expect(page.locator("ins", has_text="scale_")).to_have_text(["scale_float"])
    expect(page.get_by_text("int e = 5;")).to_have_count(0)
    page.locator(".half").first.get_by_role("button", name="3 unchanged lines").last.click()
    expect(page.locator("code", has_text="int e = 5;")).to_have_count(2)
    page.get_by_role("button", name="moved to lib/kernels.cl: twice").click()
    expect(page.locator(".selected h3")).to_contain_text("twice<")


def test_verify_and_hand_edits(show, out, edit, report):
    edit("main.cl", "tile[0]", "tile[1]")
    difference = {"kernel": "soften", "kind": "kernel", "message": "x[2] is <b>off"}
    report("report.json", "differ", differences=[difference])
    page = show("out", "--verify", "report.json")
    press(page, "aj")
    expect(page.locator(".selected .result")).to_have_text("x[2] is <b>off ✗ differs")
    press(page, "jj")
    expect(page.locator("#details tr").first).to_contain_text("editedhand edit0 → 1")


def test_light_and_dark(show, out):
    page = show()
    body, light, dark = page.locator("body"), "rgb(255, 255, 255)", "rgb(18, 22, 29)"
    expect(body).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    press(page, "t")
    expect(body).to_have_css("background-color", light)


def test_text_and_names_stay_text(cuda, show):
    comment = "// </script><!--<script><img src=x onerror=document.title=1> &amp; {{ 1 + 1 }}"
    name, folder = "a&lt'b{{x}} #.cu", '<img src=x>"&amp;'
    cuda.write({name: f'{comment}\n__global__ void k() {{ printf("</code><b>\\n"); }}\n'})
    assert cuda.cu2cl("translate", name, "-o", folder).returncode == 0
    page = show(folder)
    press(page, "f")
    page.locator(".row", has_text="__kernel").click()
    expect(page).to_have_title(f"{folder}: cu2cl review")
    expect(page.locator("#tree [aria-current] span").first).to_have_text(name)
    expect(page.locator(".row .c").first).to_have_text(comment)
    expect(page.locator(".selected .s").first).to_have_text('"</code><b>\\n"')
    expect(page.locator("img, main b")).to_have_count(0)


def test_a_long_file_is_drawn_only_near_the_screen(cuda, show):
    calls = "".join(f"    cudaFree(p + {number});\n" for number in range(3000))
    assert cuda.translate(f"void f(char *p) {{\n{calls}}}\n").status == 0
    page = show()
    rows = page.locator(".row")
    page.locator("main").evaluate("view => view.scrollTop = view.scrollHeight")
    expect(rows.filter(has_text="p + 2999")).to_be_in_viewport()
    expect(rows.filter(has_text="p + 0)")).to_have_count(0)
    assert rows.count() < 300
    press(page, "jj")
    expect(page.locator(".selected")).to_contain_text("p + 0)")
    expect(page.locator(".selected")).to_be_in_viewport()


def test_a_run_that_differs_needs_attention_though_no_line_does(show, out, report):
    report("report.json", "differ")
    page = show("out", "lib", "--verify", "report.json")
    press(page, "a")
    expect(page.locator("#attention")).to_have_text("Needs attention 1")
    expect(page.locator("main")).to_contain_text("see the result of verify")
    expect(page.locator("#details")).to_contain_text("differs see report.json")


def test_a_tall_row_is_shown_from_its_start_on_a_narrow_screen(cuda, show):
    terms = " + ".join(["__expf(p[threadIdx.x])"] * 40)
    assert cuda.translate(f"__global__ void k(float *p) {{\n*p = {terms};\n}}\n").status == 0
    page = show()
    page.set_viewport_size({"width": 400, "height": 700})
    press(page, "aj")
    expect(page.locator(".selected ins").first).to_be_in_viewport()
    expect(page.locator("#details tr", has_text="approximate")).to_have_count(1)
    assert page.locator("#details").evaluate("panel => panel.scrollWidth <= panel.clientWidth")
