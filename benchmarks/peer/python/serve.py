"""Run PyTorch for the peer command: one line of JSON in, one line out.

Its arguments are the number of threads and, for CUDA, the number of the GPU that the farm's side uses.
"""

import dataclasses
import gc
import importlib
import json
import sys
from pathlib import Path
from typing import Any

import torch
from contract import Job, Peers, Run


def load_peers() -> Peers:
    peers: Peers = {}
    for path in sorted(Path(__file__).parent.glob("peer_*.py")):
        peers |= importlib.import_module(path.stem).PEERS
    return peers


def build(peers: Peers, spec: dict[str, Any]) -> dict[str, Run]:
    candidates_for = peers.get((spec["backend"], spec["op"]))
    if candidates_for is None:
        return {}
    torch.manual_seed(spec["seed"])
    job = Job(spec["params"], spec["dtype"], spec["timer"], spec.get("cold", False))
    return candidates_for(job)


def main() -> None:
    threads, *gpu = map(int, sys.argv[1:])
    torch.set_num_threads(threads)
    if gpu:
        torch.cuda.set_device(gpu[0])
    peers = load_peers()
    candidates: dict[str, Run] = {}
    # A collection must not fall inside a sample.
    gc.disable()
    for line in sys.stdin:
        request = json.loads(line)
        reply: dict[str, Any]
        if "build" in request:
            candidates.clear()
            gc.collect()
            candidates = build(peers, request["build"])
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
