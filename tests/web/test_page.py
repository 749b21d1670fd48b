"""The built page, in real Chromium."""

import gzip
import lzma
import re
import shutil
import tarfile
import typing

import pytest
import zstandard
from support import FIXTURES, ROOT, doctor

import nccl_doctor
from nccl_doctor.report.blocks import Block

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("page")]  # One worker builds the page.
LOGS = FIXTURES / "logs"
STALL = LOGS / "stall" / "job.log"
STALLED = "A rank never reached the collective"


def outcome(page):
    """Waits for the headline's title, or for the sentence that stands in its place."""
    page.wait_for_selector("body[data-state=ready]")
    return page.text_content("#message") or page.text_content("#result h2").split(" ", 1)[1]


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.fill("#text", "")
    page.evaluate("document.body.dataset.state = 'pasting'")
    page.press("#text", "Control+v")
    return outcome(page)


def drop(page, *paths, wait=True):
    """Drags real files and folders onto the page, as a file manager would."""
    page.evaluate("document.body.dataset.state = 'dropping'")
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 200, "data": data})
    session.detach()
    return outcome(page) if wait else None


def copied(page, button):
    button.click()
    page.get_by_role("button", name="Copied").first.wait_for()
    return page.evaluate("navigator.clipboard.readText()")


@pytest.fixture(scope="module")
def large_log(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "job.log"
    path.write_bytes(b"".join(b"loaded shard %x\n" % number for number in range(600_000)) + STALL.read_bytes())
    return path


def test_a_paste_gets_the_fix_the_ranks_the_evidence_and_the_timeline(page):
    assert paste(page, STALL.read_text()) == STALLED
    assert "rank 2" in page.text_content(".card dl")
    assert page.locator(".card .steps li").count() >= 1
    assert page.locator(".ranks span").count() == 4
    assert page.get_attribute(".ranks .bad", "title") == "rank 2: guilty"
    assert page.get_by_role("heading", name="Timeline").is_visible()
    lines = STALL.read_text().split("\n")
    around = page.locator("figure").filter(has_text="pasted.log:").first.locator(".line:not(.quoted)")
    assert around.count() >= 4
    for row in around.all():
        number, text = row.locator("span").all_text_contents()
        assert lines[int(number) - 1].startswith(text[:100])


def test_every_log_fixture_gets_the_commands_headline(page, monkeypatch):
    monkeypatch.chdir(LOGS)
    for case in sorted(path for path in LOGS.iterdir() if path.is_dir()):
        expected, title = nccl_doctor.parse(case.name), drop(page, case)
        assert page.text_content(".card .badge").lower() == expected.verdict, case
        if expected.headline and len(expected.jobs) < 2:
            assert title == expected.headline.title, case
            shown = page.text_content(".card p")
            assert " ".join(expected.headline.message.replace("`", "").split())[:300] in " ".join(shown.split()), case


def test_archives_and_compressed_files(page, tmp_path):
    with tarfile.open(tmp_path / "job.tar.gz", "w:gz") as archive:
        archive.add(STALL, "stall/job.log")
    shutil.make_archive(tmp_path / "job", "zip", STALL.parent, STALL.name)
    (tmp_path / "job.log.xz").write_bytes(lzma.compress(STALL.read_bytes()))
    (tmp_path / "job.log.zst").write_bytes(zstandard.compress(STALL.read_bytes()))
    for packed in tmp_path.iterdir():
        assert drop(page, packed) == STALLED, packed
        assert page.locator(".line:not(.quoted)").count(), packed


def test_saved_reports_and_run_folders(page):
    for path in (FIXTURES / "machine" / "saved-scan-h100.json", FIXTURES / "watch" / "runs" / "stall"):
        expected, title = nccl_doctor.parse(path), drop(page, path)
        assert title == (expected.headline.title if expected.headline else "No problem found")


def test_the_file_choosers(page):
    for button, path in (("Choose files", STALL), ("Choose a folder", STALL.parent)):
        paste(page, " ")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name=button).press("Enter")
        chooser.value.set_files(path)
        page.wait_for_selector("#result h2")
        assert outcome(page) == STALLED


def test_a_large_log_is_searched_with_the_same_result(page, large_log):
    assert drop(page, large_log) == STALLED
    expected = next(item for item in nccl_doctor.parse(large_log).headline.evidence if item.file.endswith("job.log"))
    assert f"job.log:{expected.line}" in page.locator("figcaption span").all_text_contents()
    assert paste(page, large_log.read_text()[-400_000:]) == STALLED


def test_commands_and_the_post_are_copied(page, tmp_path):
    (tmp_path / "job.log").write_text((LOGS / "ifname" / "job.log").read_text().replace("node0", "gpu7.corp.example"))
    drop(page, tmp_path / "job.log")
    command = page.locator(".command").first
    assert copied(page, command.get_by_role("button")) == command.locator("pre").text_content()
    page.get_by_role("button", name="Copied").wait_for(state="hidden")
    post = copied(page, page.get_by_role("button", name="Copy the forum post"))
    assert post == doctor("parse", "job.log", "--format", "markdown", cwd=tmp_path).stdout
    assert "gpu7.corp" not in post


def test_markup_in_a_log_stays_text(page, tmp_path):
    markup = "<img src=x onerror=alert(1)><b id=planted>"
    log = f'{markup}\nTraceback (most recent call last):\n  File "a.py", line 1, in f\nValueError: {markup}\n'
    (tmp_path / f"{markup}.log").write_text(log)
    drop(page, *tmp_path.iterdir())
    assert markup in page.text_content(".card")
    assert markup in page.text_content("figcaption")
    assert page.locator("img, #planted").count() == 0


def test_scripts(page):
    script = FIXTURES / "scripts" / "mask_after_is_available.py"
    assert paste(page, script.read_text()) == nccl_doctor.check(script).headline.title
    assert "CUDA_VISIBLE_DEVICES" in "".join(page.locator(".quoted").all_text_contents())
    assert "installed" in paste(page, "#!/bin/bash\ntorchrun --nproc-per-node 8 train.py\n")


def test_empty_binary_and_oversized_input_get_a_sentence(page, tmp_path):
    assert "nothing to read" in paste(page, " \n")
    (tmp_path / "empty.log").touch()
    assert "It is empty" in drop(page, tmp_path / "empty.log")
    (tmp_path / "weights").write_bytes(bytes(range(256)) * 50)
    assert "binary file" in drop(page, tmp_path / "weights")
    with open(tmp_path / "huge.log", "wb") as huge:
        huge.truncate(2**30 + 1)
    assert "up to 1 GiB" in drop(page, tmp_path / "huge.log")


def test_after_a_cancel_it_works_again_and_never_makes_a_request(page, server, tmp_path):
    traceback = 'Traceback (most recent call last):\n  File "a.py", line {0}, in f\nValueError: {0}\n'
    (tmp_path / "job.log").write_text("".join(map(traceback.format, range(300_000))))
    server.requests.clear()
    addresses = []
    page.context.on("request", lambda request: addresses.append(request.url))
    drop(page, tmp_path / "job.log", wait=False)
    page.get_by_role("progressbar", name="Reading").wait_for()
    page.get_by_role("button", name="Cancel").click()
    assert outcome(page) == "Cancelled."
    for sample in page.locator("#samples button").all():
        sample.press("Enter")
        outcome(page)
        assert page.locator(".card").is_visible()
    assert page.evaluate("fetch('index.html').then(() => 'sent', () => 'blocked')") == "blocked"
    assert server.requests == []
    assert [address for address in addresses if not address.startswith("blob:")] == []


def test_loading_can_be_cancelled_and_taken_up_again(browser, server):
    with browser.new_page() as fresh:
        fresh.route("**/packages.zip", lambda route: None)  # It never arrives.
        fresh.goto(server.url)
        fresh.get_by_role("button", name="Cancel").click()
        assert outcome(fresh) == "Cancelled."
        fresh.unroute("**/packages.zip")
        assert drop(fresh, STALL) == STALLED


def test_nothing_overflows_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    drop(page, STALL)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.set_viewport_size({"width": 1280, "height": 720})


def test_each_rule_has_a_page_with_its_errors_text(page, site, rules):
    assert {path.stem for path in (site / "rules").iterdir()} == {"index", *(rule.id for rule in rules.rules)}
    assert not [path.name for path in (site / "rules").iterdir() if "{{" in path.read_text().split("How it looks")[0]]
    drop(page, LOGS / "duplicate")
    with page.expect_popup() as popup:
        page.get_by_role("link", name="About this finding").click()
    with popup.value as manual:
        assert "Duplicate GPU detected" in manual.text_content("main")


def test_the_download_is_under_ten_megabytes(site):
    files = [path for path in site.rglob("*") if path.is_file() and path.parent.name != "rules"]
    assert sum(len(gzip.compress(path.read_bytes(), 6)) for path in files) < 10_000_000


def test_the_page_draws_every_kind_of_block():
    drawn = set(re.findall(r"^  (\w+): \(", (ROOT / "web/static/draw.js").read_text(), re.MULTILINE))
    assert drawn == {kind.__name__ for kind in typing.get_args(Block)} - {"str"}
