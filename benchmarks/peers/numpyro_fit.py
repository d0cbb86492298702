"""The default model in NumPyro, for a regular schedule: numpyro_fit.py INPUT SEED OUTPUT."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS
from numpyro.infer.reparam import LocScaleReparam

numpyro.set_host_device_count(4)
numpyro.enable_x64()


@numpyro.handlers.reparam(config={"effect": LocScaleReparam(centered=0)})
def model(given: dict[str, Any], log_reading: Any, dt: float) -> None:
    visits, patients = log_reading.shape
    mu = numpyro.sample("mu", dist.Normal(given["mu_location"], given["mu_scale"]).to_event(1))
    omega = numpyro.sample("omega", dist.HalfNormal(given["omega_scale"]).to_event(1))
    weak = jnp.array([0, 1, 2, 4, 5])
    with numpyro.plate("patients", patients):
        effect = numpyro.sample("effect", dist.Normal(mu[weak], omega[weak]).to_event(1)).T
        # Scans pin the baseline, so it alone is better left centred.
        log_baseline = numpyro.sample("log_baseline", dist.Normal(mu[3], omega[3]))
    shock = numpyro.sample("shock", dist.Normal().expand([visits - 1, 2, patients]).to_event(3))

    phi, drift_sd = jnp.exp(-dt / jnp.exp(effect[3])), jnp.exp(effect[4])

    def step(deviation: Any, fresh: Any) -> tuple[Any, Any]:
        return phi * deviation + drift_sd * jnp.sqrt(1 - phi**2) * fresh, deviation

    last, earlier = jax.lax.scan(step, drift_sd * shock[0], shock[1:])
    rate = jnp.exp(effect[:2] + jnp.concatenate([earlier, last[None]]))
    total = jnp.pad(jnp.cumsum(rate * dt, axis=0), ((1, 0), (0, 0), (0, 0)))
    log_size = log_baseline + jnp.logaddexp(
        jax.nn.log_sigmoid(effect[2]) - total[:, 0], jax.nn.log_sigmoid(-effect[2]) + total[:, 1]
    )
    numpyro.sample("y", dist.StudentT(4, log_size, jnp.exp(mu[6])).to_event(2), obs=log_reading)


def main(source: str, seed: str, output: str) -> None:
    given = {name: np.array(value) for name, value in json.loads(Path(source).read_text()).items()}
    compiling: list[tuple[float, float]] = []
    jax.monitoring.register_event_time_span_listener(
        lambda event, start, end, **_: (
            compiling.append((start, end)) if "compile" in event else None
        )
    )
    started = time.time()
    sampler = MCMC(
        NUTS(model, target_accept_prob=0.95),
        num_warmup=1000,
        num_samples=1000,
        num_chains=4,
        progress_bar=False,
    )
    log_reading = given["log_reading"].reshape(given["N"], -1).T
    sampler.run(jax.random.key(int(seed)), given, log_reading, float(given["dt"].max()))
    draws = jax.device_get(sampler.get_samples(group_by_chain=True))
    # Everything up to the end of the last long compilation is set-up, and is not counted.
    ready = max([started] + [end for start, end in compiling if end - start > 0.5])
    seconds = time.time() - ready
    medians = np.exp(draws["mu"])
    medians[..., 2] /= 1 + medians[..., 2]
    result = {
        "draws": np.dstack([medians, draws["omega"]]).tolist(),
        "divergences": int(sampler.get_extra_fields()["diverging"].sum()),
        "seconds": seconds,
    }
    Path(output).write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
