"""Write the stored home that later releases must open: two runs on a few synthetic wells."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from pipelines import home, run_study
from pipelines.store import FORMAT
from ranking_ops import examples

COLUMNS = ["Well", "Porosity", "LateralLength", "Azimuth", "Oil12"]
ARCHIVE = Path(__file__).resolve().parent / "homes" / f"format-{FORMAT}.tar.xz"

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["RANKING_OPS_HOME"] = f"{folder}/home"
        study = Path(folder, "wells.yaml")
        study.write_text("source: wells.csv\nresponse: Oil12\nsettle_seconds: 0\n")
        wells = examples.wells(rows=60)[COLUMNS]
        for rows in (50, 60):
            wells.head(rows).to_csv(Path(folder, "wells.csv"), index=False)
            run_study(study)
        # Without the pickles, the tests show that no table needs them.
        for path in home.store().rglob("*.pickle"):
            path.unlink()
        ARCHIVE.parent.mkdir(exist_ok=True)
        shutil.make_archive(str(ARCHIVE).removesuffix(".tar.xz"), "xztar", home.root(), "store")
