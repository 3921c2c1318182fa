#!/usr/bin/env python3
"""Prints a synthetic job trace as CSV. jobs.csv is its output with the default arguments."""

import argparse
import math
import random

# Account -> (weight, GPU counts, mean run time in seconds).
ACCOUNTS: dict[str, tuple[int, list[float], int]] = {
    "nlp": (2, [4, 8, 8, 16], 3 * 3600),
    "vision": (4, [1, 1, 2, 4], 2 * 3600),
    "research": (4, [0.5, 1, 1], 1800),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--jobs-per-hour", type=float, default=7.5)
    arguments = parser.parse_args()
    rng = random.Random(1)
    weights = [weight for weight, _, _ in ACCOUNTS.values()]
    submit_time = 0.0
    print("id,submit,runtime,time_limit,user,account,cpus,gpus")
    for index in range(1, arguments.jobs + 1):
        daily_factor = 1 + 0.6 * math.sin(2 * math.pi * submit_time / 86400)
        submit_time += rng.expovariate(arguments.jobs_per_hour * daily_factor / 3600)
        account = rng.choices(list(ACCOUNTS), weights)[0]
        _, gpu_counts, mean_runtime = ACCOUNTS[account]
        gpus = rng.choice(gpu_counts)
        runtime = math.ceil(rng.expovariate(1 / mean_runtime))
        limit_hours = math.ceil(runtime * rng.uniform(1, 3) / 3600)
        user = f"{account}{rng.randint(1, 3)}"
        print(f"{index},{submit_time:.0f},{runtime},{limit_hours}h,{user},{account},{8 * gpus:g},{gpus:g}")


if __name__ == "__main__":
    main()
