"""`memkit browse`: the file that it writes, and the page in real Chromium."""

import datetime as dt
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import memkit.page
from memkit import Memory

SAMPLE = Path(__file__).parent.parent / "examples" / "store"
V3 = "2026-02-17-telegram-bridge-v3"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=FLAGS, env={"HOME": str(tmp_path_factory.mktemp("browser"))}
        )


@pytest.fixture
def visit(browser):
    """Write the page and open it. Any request, dialog, error or breach of its policy fails the test."""
    trouble, contexts = [], []

    def visit(address="", **options):
        url = memkit.page.write(Memory().view()).as_uri()
        contexts.append(context := browser.new_context(**options))
        context.route(lambda other: not other.startswith(url), lambda route: route.abort())
        context.on("request", lambda request: request.url.startswith(url) or trouble.append(request.url))
        page = context.new_page()
        for event in ("console", "dialog", "pageerror", "popup"):
            page.on(event, lambda happening: trouble.append(happening))
        page.goto(f"{url}#{address}")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not trouble


@pytest.fixture
def sample(root):
    shutil.copytree(SAMPLE, root)


def titles(page):
    return expect(page.locator(".row h3"))


def title(page):
    return expect(page.locator("#reader h1"))


def test_the_page_is_its_owners_and_goes_with_the_trash(run, root, sample):
    path = Path(run("browse", "--no-open").stdout.strip())
    assert path == root / "memkit/state/cache/browse.html"
    assert path.stat().st_mode & 0o777 == 0o600
    assert "Long polling" in path.read_text() and str(root) not in path.read_text()
    assert not (root / "memkit/state/uses.json").exists()
    run("forget", V3)
    run("trash", "empty")
    assert not path.exists()


def test_out_makes_an_old_page_private_and_overwrites_nothing_else(run, write):
    old, note = write("old.html", "old"), write("memory/a.md", "# Mine")
    old.chmod(0o644)
    assert run("browse", "--no-open", "--out", old).stdout == f"{old}\n"
    assert "Mine" in old.read_text() and old.stat().st_mode & 0o777 == 0o600
    assert ".html" in run("browse", "--no-open", "--out", note, ok=False).stderr
    assert run("browse", "--no-open", "--out", note / "page.html", ok=False).stderr.count("\n") == 1
    assert note.read_text() == "# Mine"


def test_it_opens_a_browser_but_never_one_in_the_terminal(run, write, root):
    lynx = write("bin/lynx", f'#!/bin/sh\necho "$1" > "{root}/opened"\n')
    lynx.chmod(0o755)
    desktop = {"PATH": str(lynx.parent), "TERM": "xterm", "DISPLAY": "", "WAYLAND_DISPLAY": "", "BROWSER": str(lynx)}
    run("browse", "--no-open", env=desktop)
    assert not (root / "opened").exists()
    path = Path(run("browse", env=desktop).stdout.strip())
    assert (root / "opened").read_text().strip() == path.as_uri()
    if not Path("/usr/bin/osascript").exists():  # A Mac always has a browser, and would show it.
        assert "No browser" in run("browse", env={**desktop, "BROWSER": ""}).stderr


@pytest.mark.parametrize("mode", ["private", "off"])
def test_a_project_kept_apart_is_not_in_the_page(mode, memory, repo, write):
    inside = Memory(cwd=repo("client", "git@example.com:acme/client.git"))
    inside.save("Merger plans")
    inside.backlog.add("Merger call")
    inside.banks.update({"progress": "Merger agreed"})
    inside.project(mode)
    write("memory/stray.md", "---\nproject: acme/client\n---\n# Merger, by hand")
    memory.save("Common knowledge", is_global=True)
    outside = memkit.page.write(memory.view()).read_text()
    assert "Common knowledge" in outside and "merger" not in outside.lower() and "acme/client" not in outside
    within = memkit.page.write(inside.view()).read_text()
    assert [f"Merger {word}" in within for word in ("plans", "call", "agreed")] == [mode == "private"] * 3


def test_secrets_in_hand_written_files_stay_out(memory, write):
    token = "ghp_" + "a1B2" * 9
    header = "".join(f"{key}: {token}\n" for key in ("project", "tags", "type", "branch", "files", "session"))
    write(f"memory/{token}.md", f"---\n{header}---\n# Use {token}\n{token}\n<private>\nmy salary\n</private>\nkept")
    write("memory/banks/global/progress.md", token)
    write("BACKLOG.md", f"## On Hold\n- [ ] Rotate {token} [notes](memory/{token}.md) — on hold: {token}\n")
    html = memkit.page.write(memory.view()).read_text()
    assert "a1B2" not in html and "salary" not in html
    assert "Rotate [redacted]" in html and "kept" in html


def test_notes_are_only_text(visit, write):
    markup = "'></div></script><script>window.ran=1</script><img src=https://example.invalid/a onerror=window.ran=1>"
    links = "[a](javascript:window.ran=1) [b](JaVaScRiPt:ran=1) [c](data:text/html,x) ![d](https://example.invalid/d)"
    attack = f"{markup} {links} &#39; $script <!--"
    header = "".join(f"{key}: |\n  {attack}\n" for key in ("title", "project", "type", "branch"))
    header += "".join(f'{key}:\n  - "{attack}"\n' for key in ("tags", "files"))
    body = f"{attack}\n\n## {attack}\n- {attack}\n\n| {attack} |\n|---|\n\n<iframe src=//example.invalid></iframe>"
    write("memory/<img src=x onerror=ran=1>.md", f"---\n{header}---\n{body}")
    write("memory/banks/global/progress.md", body)
    write("BACKLOG.md", f"## In Progress\n- [ ] {attack}\n")
    page = visit()
    title(page).to_have_text(attack)
    for key, view in enumerate(("Timeline", "Backlog", "Banks", "Insights"), 1):
        page.keyboard.press(str(key))
        expect(page.locator("nav [aria-current]")).to_have_text(view)
        assert "</script><script>window.ran=1" in page.inner_text("main")
        assert page.locator("main :is(script, img, iframe)").count() == 0
        targets = page.locator("a").evaluate_all("links => links.map((link) => link.getAttribute('href'))")
        assert all(target.startswith(("#", "https://example.invalid/a")) for target in targets)
    page.fill("#q", attack)
    titles(page).to_have_text([attack, "progress"])
    assert page.evaluate("window.ran") is None


def test_the_policy_would_stop_what_got_through(browser, memory):
    page, requests = browser.new_page(), []
    page.route("https://example.invalid/**", lambda route: (requests.append(route.request.url), route.abort()))
    page.goto(memkit.page.write(memory.view()).as_uri())
    page.evaluate("fetch('https://example.invalid/a').catch(() => {})")
    page.evaluate("Object.assign(new Image(), { src: 'https://example.invalid/b' }).decode().catch(() => {})")
    assert page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch { return 'refused' } }") == "refused"
    assert not requests
    page.close()


def test_markdown_is_rendered(visit, write):
    write("memory/2026-01-01-other.md", "# Other")
    write(
        "memory/2026-01-02-all.md",
        "# All\r\n## Steps\r\n3. **bold** *slanted* `a*b*c` snake_case_name\n   - inner\n     wrapped\n4. last\n\n"
        "- [x] done\n- [ ] open\n\n```sh\n# no heading\n```\n> quoted\n\n| Key | Value |\n|---|---|\n| a \\| b | 1 |\n"
        "\n[web](https://example.invalid/a_(b)), https://example.invalid/bare. [next](2026-01-01-other.md)",
    )
    page = visit()
    expected = {
        "h2": ["Steps"],
        "ol[start='3'] > li > p": ["bold slanted a*b*c snake_case_name", "last"],
        "ol ul li": ["inner wrapped"],
        ":is(strong, em, code)": ["bold", "slanted", "a*b*c"],
        "li:has(:checked)": ["done"],
        "pre": ["# no heading"],
        "blockquote": ["quoted"],
        "td": ["a | b", "1"],
        "a[href='https://example.invalid/a_(b)']": ["web"],
        "a[href='https://example.invalid/bare']": ["https://example.invalid/bare"],
    }
    assert {css: page.locator(f".prose {css}").all_text_contents() for css in expected} == expected
    page.click(".prose >> text=next")
    title(page).to_have_text("Other")


def test_odd_notes_do_not_break_the_page(visit, write):
    for number, piece in enumerate(["`", "[", "**a", "> ", "- ", "_a ", "[a](", "\udcff"]):
        write(f"memory/2026-01-0{number + 1}-odd.md", (piece * 10_000 + " end").encode(errors="surrogateescape"))
    page = visit()
    for number in range(8, 0, -1):
        title(page).to_have_text(f"2026-01-0{number}-odd")
        page.keyboard.press("j")


def test_search_and_filters(visit, sample):
    page = visit()
    page.fill("#q", "WEBHOOKS polling")
    titles(page).to_have_text(["Telegram bridge v3"])
    expect(page.locator("#reader mark").first).to_have_text("polling")
    page.fill("#q", "redis")  # The title match leads.
    titles(page).to_have_text(["Cache product pages in Redis", "Outbox in SQLite"])
    page.fill("#q", '"no inbound port"')
    titles(page).to_have_text(["Run the bridge under systemd", "Project brief"])
    page.fill("#q", "c++ (")
    page.click("text=clear the filters")
    page.select_option("#tag", "postgres")
    page.select_option("#project", "acme/infra")
    titles(page).to_have_text(["Postgres 17 upgrade rehearsal", "Nightly backup was empty"])
    page.select_option("#type", "bugfix")
    titles(page).to_have_text(["Nightly backup was empty"])
    page.go_back()
    titles(page).to_have_count(2)
    expect(page.locator("#type")).to_have_value("")


def test_related_notes_link_to_each_other(visit, sample):
    page = visit(f"note={V3}")
    related = {s.locator("h2").text_content(): s.locator("a") for s in page.locator("aside section").all()}
    expect(related["Same session"]).to_have_text(["Test the poller's offset handling"])
    expect(related["Backlog"]).to_have_text(["Voice messages", "Stop losing messages overnight"])
    assert "Transcribe voice messages" in related["Same files"].all_text_contents()
    related["Supersedes"].click()
    expect(page.locator(".notice")).to_have_text("Superseded by Telegram bridge v3")
    page.go_back()
    title(page).to_have_text("Telegram bridge v3")


def test_backlog_and_banks(visit, sample):
    page = visit("view=backlog&project=acme/bridge")
    expect(page.locator(".board h2")).to_have_text(["In progress2", "On hold1", "Done1"])
    page.click(".board >> text=Transcribe voice messages")
    title(page).to_have_text("Transcribe voice messages")
    page.click("nav >> text=Banks")
    expect(page.locator(".card > h3")).to_contain_text(["Project brief", "System patterns", "Progress"])


def test_insights_add_up(visit, write):
    for number, age in enumerate([0, 0, 1, 10, 11, 12]):
        day = dt.date.today() - dt.timedelta(age)
        write(f"memory/{day}-{number}.md", f"---\ntags: [t{age % 2}]\nfiles: [a.py]\n---\n# Note {number}\nOn k8s.")
    page = visit("view=insights")
    expect(page.locator(".figures b")).to_have_text(["6", "5", "3 days", "2 days"])
    expect(page.locator(".bar")).to_have_text(["t04", "t12", "python6", "kubernetes6", "a.py6", "global6"])
    expect(page.locator(".event").last).to_contain_text("First note: Note 5")
    expect(page.locator(".calendar a")).to_have_count(5)
    page.locator(".calendar a").last.click()
    titles(page).to_have_count(2)


def test_the_keyboard_is_enough(visit, sample):
    page = visit(color_scheme="dark")
    page.keyboard.type('/"telegram bridge"')
    expect(page.locator("#count")).to_have_text("4 notes")
    for key in ("ArrowDown", "j", "Enter"):
        page.keyboard.press(key)
    title(page).to_have_text("Telegram bridge v2")
    expect(page.locator("#reader")).to_be_focused()
    for key in ("Escape", "k"):
        page.keyboard.press(key)
    title(page).to_have_text("Telegram bridge v3")
    page.keyboard.press("Escape")
    expect(page.locator("#count")).to_have_text("27 notes")
    page.keyboard.type("j" * 26)  # further than the rows that are made at first
    title(page).to_have_text("Telegram bridge prototype")
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 19, 24)")
    page.keyboard.type("t?")
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 246, 243)")
    expect(page.locator("#keys")).to_be_visible()


def test_it_fits_a_phone(visit, sample):
    page = visit(viewport=PHONE)
    row = page.locator(".row", has_text="Outbox in SQLite")
    row.click()
    expect(page.locator("#list")).to_be_hidden()
    title(page).to_be_in_viewport()
    page.go_back()
    expect(row).to_be_in_viewport()
    for key, view in enumerate(("Timeline", "Backlog", "Banks", "Insights"), 1):
        page.keyboard.press(str(key))
        expect(page.locator("nav [aria-current]")).to_have_text(view)
        assert page.locator("html, #sheet, #list").evaluate_all(
            "all => all.every((e) => e.scrollWidth <= e.clientWidth)"
        )


def test_an_empty_store_says_how_to_begin(visit):
    page = visit()
    for key, command in zip("2341", ("backlog add", "bank update", "save", "save"), strict=True):
        page.keyboard.press(key)
        expect(page.locator("#sheet pre")).to_contain_text(f"memkit {command}")


def test_text_over_the_limits_is_left_out_and_the_page_says_so(visit, write, monkeypatch):
    monkeypatch.setattr(memkit.page, "MAX_TEXT", 25)
    monkeypatch.setattr(memkit.page, "MAX_NOTE", 20)
    for day, text in ((3, "short"), (2, "long " * 10), (1, "old")):
        write(f"memory/2026-01-0{day}-note.md", f"# Day {day}\n{text}")
    remarks = []
    memkit.page.write(Memory(on_remark=remarks.append).view())
    assert "without their text" in remarks[0]
    page = visit()
    for day, text, notices in ((3, "short", 0), (2, "long " * 4, 1), (1, "", 1)):
        title(page).to_have_text(f"Day {day}")
        expect(page.locator(".prose")).to_have_text(text)
        expect(page.locator(".notice", has_text=f"memkit show 2026-01-0{day}-note")).to_have_count(notices)
        page.keyboard.press("j")


def test_accents_brackets_and_bars(visit, write):
    links = "https://example.com/Go_(game) (or https://example.com/b)."
    write("memory/a.md", f"# Café\nSee {links}\n\n| x |\n|---|\n| `a\\|b` |")
    write("memory/b.md", "# Tea")
    page = visit("q=cafe")
    titles(page).to_have_text(["Café"])
    page.locator(".row").click()
    expect(page.locator("#reader .prose a")).to_have_text(["https://example.com/Go_(game)", "https://example.com/b"])
    expect(page.locator("#reader td code")).to_have_text("a|b")
