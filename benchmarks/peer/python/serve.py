"""Run PyTorch for the peer command: one line of JSON in, one line out.

Its argument is the number of the GPU that the farm's side uses.
"""

import dataclasses
import gc
import json
import sys
from typing import Any

import torch
from candidates import BY_OPERATION
from timing import GraphTimer, Job


def build(spec: dict[str, Any]) -> dict[str, GraphTimer]:
    candidates_for = BY_OPERATION.get(spec["op"])
    if candidates_for is None:
        return {}
    torch.manual_seed(spec["seed"])
    job = Job(spec["params"], spec["dtype"], spec["timer"], spec.get("cold", False))
    return candidates_for(job)


def main() -> None:
    torch.cuda.set_device(int(sys.argv[1]))
    candidates: dict[str, GraphTimer] = {}
    # A collection must not fall inside a sample.
    gc.disable()
    for line in sys.stdin:
        request = json.loads(line)
        reply: dict[str, Any]
        if "build" in request:
            candidates.clear()
            gc.collect()
            candidates = build(request["build"])
            reply = {"candidates": list(candidates)}
        elif "run" in request:
            if request["warm_ups"]:
                candidates[request["run"]](request["warm_ups"])
            reply = dataclasses.asdict(candidates[request["run"]](request["iterations"]))
        else:
            reply = {"version": f"PyTorch {torch.__version__}"}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
