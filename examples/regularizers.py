"""Semi-supervised regression with three regularisers, each weighted by its own leave-one-out error."""

import argparse

import numpy as np

import beltrami as bt

TASKS = {
    "sphere, xy + z": bt.Sphere().function("x*y + z"),
    "torus, z sin x + y": bt.Torus().function("z*sin(x) + y"),
    "Swiss roll, sin(u/2) + v/10": bt.SwissRoll().function("sin(u/2) + v/10"),
}
KINDS = {
    "Gaussian": bt.GaussianRegularizer,
    "Hessian": bt.HessianRegularizer,
    "Laplacian": bt.LaplacianRegularizer,
}


def errors(f, seed, size=2000, labelled=50):
    rng = np.random.default_rng(seed)
    sample = f.manifold.sample(size, rng=rng)
    truth, labels = f(sample)[labelled:], f.observe(sample, 0.02, rng)
    labels[labelled:] = np.nan
    fits = [kind(dim=2).fit(sample).regress(labels).values[labelled:] for kind in KINDS.values()]
    return [np.sqrt(np.mean((fit - truth) ** 2)) / truth.std() for fit in fits]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    print("| Task |", " | ".join(KINDS), "|\n|---|---|---|---|")
    for name, f in TASKS.items():
        columns = np.transpose([errors(f, seed) for seed in seeds])
        print(f"| {name} |", " | ".join(f"{bt.Estimate.of_mean(column):.3f}" for column in columns), "|")
