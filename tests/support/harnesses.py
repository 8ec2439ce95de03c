"""Small logs of harnesses, for the tests of their readers.

`LOGS` has each harness's files by their paths, and the first file holds the outcomes. In each, the
model `m` passes one of two items.
"""

import io

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support import write, write_lines

TIME = "2026-01-02T03-04-05.678"
_TAU_TWO = {
    "num_trials": 1,
    "agent_info": {"implementation": "llm_agent", "llm": "m"},
    "user_info": {"llm": "simulated-user"},
    "environment_info": {"domain_name": "retail"},
}


def _harbor(task, rewards):
    return {
        "id": task,
        "task_name": task,
        "agent_info": {"name": "m"},
        "agent_result": {"cost_usd": 0.5},
        "verifier_result": rewards and {"rewards": rewards},
    }


def _promptfoo(k):
    return {
        "promptIdx": 0,
        "testIdx": k,
        "provider": {"id": "m"},
        "success": not k,
        "vars": {"x": k},
    }


LOGS = {
    "swebench": {
        "m.run.json": {
            "total_instances": 2,
            "resolved_instances": 1,
            "resolved_ids": ["a__b-1"],
            "unresolved_ids": [],
            "empty_patch_ids": ["a__b-2"],
        },
        "logs/run/m/a__b-1/report.json": {"a__b-1": {"patch_exists": True, "resolved": True}},
    },
    "swebench details": {
        "m/per_instance_details.json": {
            "a": {"resolved": True, "cost": 1},
            "b": {"resolved": False},
        }
    },
    "terminal-bench": {
        "m/1/results.json": {
            "accuracy": 0.5,
            "results": [
                {"task_id": "a", "trial_name": "", "is_resolved": True, "failure_mode": "timeout"},
                {"task_id": "b", "trial_name": "", "is_resolved": None, "failure_mode": "crash"},
            ],
        }
    },
    "harbor": {
        "job/a__1/result.json": _harbor("a", {"reward": 1.0}),
        "job/b__1/result.json": _harbor("b", None),
        "job/result.json": {"n_total_trials": 2, "trial_results": [_harbor("a", {"reward": 1.0})]},
    },
    "evalplus": {
        "m/samples_eval_results.json": {
            "eval": {
                "H/0": [{"base_status": "pass", "plus_status": "pass"}],
                "H/1": [{"base_status": "fail", "plus_status": "pass"}],
            }
        }
    },
    "evalplus, older": {
        "m_eval_results.json": {
            "eval": {
                "H/0": {"base": [["success", []]], "plus": [["success", []]]},
                "H/1": {"base": [["success", []]], "plus": [["failed", []]]},
            }
        }
    },
    "bigcodebench": {
        "m--bigcodebench-instruct--hf-0-1_eval_results.json": {
            "eval": {"B/0": [{"status": "pass"}], "B/1": [{"status": "timeout"}]}
        }
    },
    "livecodebench": {
        "m/Scenario.codegeneration_1_0.2_eval_all.json": [
            {"question_id": "a", "graded_list": [True], "difficulty": "easy", "pass@1": 1},
            {"question_id": "b", "graded_list": [False], "difficulty": "hard", "pass@1": 0},
        ],
        "m/Scenario.codegeneration_1_0.2_eval.json": [{"pass@1": 0.5}, {"0": [[-2]]}],
    },
    "tau-bench": {
        "m-airline.json": [{"task_id": k, "reward": k, "traj": [], "trial": 0} for k in (0, 1)]
    },
    "tau2-bench": {
        "run.json": {
            "info": _TAU_TWO,
            "simulations": [
                {"task_id": k, "trial": 0, "reward_info": {"reward": k}} for k in (0, 1)
            ],
        }
    },
    "bfcl": {
        "score/m/live/BFCL_v4_simple_score.json": (
            {"accuracy": 0.5, "correct_count": 1, "total_count": 2},
            {"id": "simple_1", "valid": False, "error_type": "wrong name"},
        ),
        "result/m/live/BFCL_v4_simple_result.json": ({"id": "simple_0"}, {"id": "simple_1"}),
    },
    "promptfoo": {"out.json": {"results": {"results": [_promptfoo(0), _promptfoo(1)]}}},
    "lighteval": {
        f"details/m/{TIME}/details_quiz|0_{TIME}.parquet": [
            {"doc": {"id": str(k), "query": f"{k}?"}, "metric": {"em": k}} for k in (0, 1)
        ]
    },
    "lighteval, older": {
        f"details/m/{TIME}/details_suite|quiz|0_{TIME}.parquet": [
            {"__doc__": {"query": f"{k}?"}, "__metric__": {"em": k}} for k in (0, 1)
        ]
    },
    "opencompass": {
        "results/m/quiz.json": {
            "accuracy": 50.0,
            "details": {"type": "GEN", "0": {"correct": True}, "1": {"correct": False}},
        }
    },
    "opencompass, newer": {
        "results/m/quiz.json": {"details": [{"correct": [k == 0], "pred": ["A"]} for k in (0, 1)]}
    },
    "evalscope": {
        "reviews/m/quiz_main.jsonl": tuple(
            {"index": k, "target": ["A"], "sample_score": {"score": {"value": {"acc": k}}}}
            for k in (0, 1)
        )
    },
    "lmms-eval": {
        "m/20260102_030405_samples_quiz.jsonl": (
            {"doc_id": 0, "overall": 1.0, "human_split": 1.0},
            {"doc_id": 1, "overall": {"score": 0.0}, "augmented_split": 0.0},
        )
    },
}


def write_log(path, content):
    """Write one file of a log. A tuple is written as JSON Lines."""
    if path.suffix == ".parquet":
        buffer = io.BytesIO()
        pq.write_table(pa.Table.from_pylist(content), buffer)
        return write(path, buffer.getvalue())
    return write_lines(path, content) if isinstance(content, tuple) else write(path, content)


def write_logs(folder, name):
    """Write a harness's files from `LOGS`, and return the one that holds the outcomes."""
    paths = [write_log(folder / path, content) for path, content in LOGS[name].items()]
    return paths[0]
