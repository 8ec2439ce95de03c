"""Runs py-irt's default 2PL, in an interpreter of its own, since it pins older libraries.

Usage: python py_irt_peer.py RESPONSES.jsonl RESULT.json
"""

import json
import sys
import time
from pathlib import Path

from py_irt.config import IrtConfig
from py_irt.training import IrtModelTrainer

trainer = IrtModelTrainer(
    data_path=Path(sys.argv[1]), config=IrtConfig(model_type="2pl"), verbose=False
)
start = time.perf_counter()
trainer.train()
seconds = time.perf_counter() - start
Path(sys.argv[2]).write_text(json.dumps({"seconds": seconds} | trainer.best_params))
