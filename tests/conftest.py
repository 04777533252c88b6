"""The tests run in parallel processes, so each keeps to one BLAS thread."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
