"""The pytest plug-in and the assertions, as a paper's own test suite meets them."""

import subprocess
import sys

import pytest

import asymptotica as asy

CLAIMS = """
let = "W ~ GOE(n)"
[[claim]]
id = "right"
says = "E[tr(W^2)] = n + 1"
[[claim]]
id = "known-wrong"
says = "E[tr(W^2)] = n"
expect = "refuted"
[[claim]]
id = "wrong"
says = "E[tr(W^2)] = n + 2"
[[claim]]
id = "conjecture"
untestable = "it is about all algorithms"
"""


def run_pytest(folder, *options):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-rsf", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_each_claim_of_a_file_is_a_test(tmp_path):
    (tmp_path / "paper.claims.toml").write_text(CLAIMS)
    (tmp_path / "settings.toml").write_text("not = 'claims'")
    (tmp_path / "typo.claims.toml").write_text("[[claim]]\nsays = 'W ~ GEO(n); tr(W) = 0'")
    report = run_pytest(tmp_path, "--claims-effort=quick", "--continue-on-collection-errors").stdout
    assert "1 failed, 2 passed, 1 skipped, 1 error" in report
    assert "FAILED paper.claims.toml::wrong" in report
    assert "correction: W ~ GOE(n); E[tr(W^2)] = n + 1" in report
    assert "untestable: it is about all algorithms" in report
    assert "did you mean GOE?" in report
    assert ".py" not in report


def test_unrelated_tests_load_only_the_plug_in(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    loaded = {name for name in sys.modules if name.startswith(('asymptotica', 'numpy', 'sympy'))}\n"
        "    assert loaded == {'asymptotica', 'asymptotica.pytest_plugin'}\n"
    )
    assert "1 passed" in run_pytest(tmp_path).stdout


def test_the_assertions_pass_and_fail_with_the_verdict():
    right, wrong = "W ~ GOE(n); E[tr(W^2)] = n + 1", "W ~ GOE(n); E[tr(W^2)] = n"
    assert asy.assert_holds(right, route="theory").verdict == "derived"
    assert asy.assert_refuted(wrong, route="theory").verdict == "refuted"
    with pytest.raises(AssertionError, match=r"(?s)expected to hold, but it is refuted.*correction"):
        asy.assert_holds(wrong, route="theory")
    with pytest.raises(AssertionError, match="expected to be refuted, but it is derived"):
        asy.assert_refuted(right, route="theory")


@pytest.mark.parametrize("assertion", ["assert_holds", "assert_refuted"])
def test_an_inconclusive_claim_passes_neither_assertion(assertion):
    with pytest.raises(AssertionError, match="inconclusive"):
        getattr(asy, assertion)("W ~ GOE(n); tr(W) = 1 where n < 0", effort="quick")
