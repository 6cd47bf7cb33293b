"""CPU time on one core, beside each peer's in the same run."""

import copy
import time
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import glottalml as gm
from benchmarks import peers
from benchmarks.common import cpu_seconds, data_folder
from glottalml.models.attention import AttentionNetwork
from glottalml.models.settings import Architecture

RATE = 16000
RIVALS = {
    "dual_flow": ["eGeMAPS"],
    "inverse_filter": ["eGeMAPS"],
    "find_closures": ["pyreaper"],
    "analyze": ["Praat", "eGeMAPS"],
    "describe": ["eGeMAPS"],
}


def signal_jobs(name, files):
    sounds = [gm.load_audio(file, RATE)[0] for file in files]
    calls = {job: getattr(gm, job) for job in RIVALS}
    calls |= {
        "eGeMAPS": peers.egemaps,
        "Praat": peers.praat_measures,
        "pyreaper": peers.reaper_closures,
    }
    seconds = cpu_seconds(
        {job: lambda call=call: [call(x, RATE) for x in sounds] for job, call in calls.items()}
    )
    cost = {job: 1000 * value * RATE / sum(map(len, sounds)) for job, value in seconds.items()}
    for job, rivals in RIVALS.items():
        ratios = ", ".join(
            f"{cost[rival] / cost[job]:.1f}× {rival} ({cost[rival]:.1f})" for rival in rivals
        )
        print(f"{name:6}{job:15}{cost[job]:5.1f} ms per second of audio: {ratios}")


def fit(files):
    frames = np.concatenate([gm.dual_flow(*gm.load_audio(file)).filtered for file in files])
    ours = cpu_seconds({"fit": partial(gm.fit_oscillator, frames, 8000)})["fit"] / len(frames)
    some, start = frames[:: len(frames) // 24][:24], time.process_time()
    residuals = np.array([peers.scipy_fit(frame.astype(float), 8000) for frame in some])
    theirs, own = (time.process_time() - start) / len(some), gm.fit_oscillator(some, 8000).residual
    print(
        f"fit: {1000 * ours:.3f} ms a frame, {theirs / ours:.0f}× SciPy ({theirs:.2f} s); mean "
        f"residual "
        f"{own.mean():.3f} against {residuals.mean():.3f}, lower on {(own < residuals).sum()} of "
        f"{len(some)}"
    )


def training_step(batch=8, steps=20):
    ours = AttentionNetwork(Architecture(), 2, 400)
    plain, last = copy.deepcopy(ours), copy.deepcopy(ours).to(memory_format=torch.channels_last)
    for network in (plain, last):
        network.cnn.forward = partial(peers.plain_cnn, network.cnn)
    frames, labels = torch.randn(batch, 2, 400), (torch.arange(batch) % 2).float()

    def run(network, optimiser):
        for _ in range(steps):
            optimiser.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(network(frames), labels).backward()
            optimiser.step()

    networks = {"ours": ours, "Conv2d": plain, "Conv2d, channels last": last}
    seconds = cpu_seconds(
        {
            name: partial(run, net, torch.optim.AdamW(net.parameters(), 1e-5, fused=True))
            for name, net in networks.items()
        }
    )
    for name, value in seconds.items():
        print(
            f"training step, {name}: {1000 * value / steps / batch:.2f} ms a frame "
            f"({value / seconds['ours']:.1f}×)"
        )


def main():
    torch.set_num_threads(1)
    svd = sorted(data_folder().glob("svd/*.wav"))[3::18]
    with threadpool_limits(1):
        signal_jobs("SVD", svd)
        signal_jobs("Minsk", sorted(data_folder().glob("minsk/*/*.wav"))[::13])
        fit(svd)
        training_step()


if __name__ == "__main__":
    main()
