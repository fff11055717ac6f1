"""Without a signal, there is nothing to explain."""

import pandas as pd

from ranking_ops.values import Skipped

NO_SIGNAL = Skipped("there is no signal, so any effect would be noise")


def lacks_signal(study_verdict: pd.DataFrame) -> bool:
    return bool(study_verdict["verdict"].iloc[0] == "no_signal")
