import runpy

from helpers import ROOT


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts/reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["reference"](), "run python scripts/reference.py"
