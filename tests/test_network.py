import numpy as np
import pytest
import torch
from sklearn.model_selection import GroupKFold, cross_val_score

import glottalml as gm
from benchmarks.peers import plain_cnn
from glottalml.models import faithfulness
from glottalml.models.attention import AttentionNetwork, RegressionNetwork
from glottalml.models.convolution import StreamCNN
from glottalml.models.settings import Architecture
from glottalml.models.training import choose_device
from tests.voices import RATE, SMALL, speaker_voice


@pytest.mark.parametrize(
    ("layers", "kernel", "streams", "length"),
    [(2, 5, 2, 400), (1, 3, 2, 50), (3, 3, 1, 37), (2, 7, 5, 41), (2, 13, 3, 30), (2, 1, 2, 9)],
)
def test_the_fast_cnn_is_the_conv2d_network(layers, kernel, streams, length):
    torch.manual_seed(0)
    cnn, frames = StreamCNN(layers, kernel, 6).double(), torch.randn(6, streams, length).double()
    cnn.adapt_to(frames.cumsum(2))
    fast, plain = cnn(frames), plain_cnn(cnn, frames)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.square().sum(), list(cnn.parameters())) for out in (fast, plain))
    )
    with torch.no_grad():
        torch.testing.assert_close(cnn.float()(frames.float()), plain.float(), atol=1e-3, rtol=0)


def test_2ap_follows_its_equations():
    torch.manual_seed(0)
    network, z = (
        AttentionNetwork(Architecture(layers=0, pooling="2ap"), 2, 30),
        torch.randn(4, 30, 2),
    )
    first = (network.stream_attention(z).softmax(2) * network.stream_value(z).sigmoid()).sum(2)
    centred = 4 * first - 2
    y = (network.time_attention(centred).softmax(1) * network.time_value(centred).sigmoid()).sum(1)
    torch.testing.assert_close(network(z.transpose(1, 2)).sigmoid(), y)


@pytest.fixture(scope="module")
def bursts():
    """Three streams of a user's own. In one class the last has a burst at a known place."""
    rng = np.random.default_rng(0)
    frames, labels = rng.standard_normal((60, 4, 3, 80)).astype(np.float32), np.arange(60) % 2
    frames[labels == 1, :, 2, 50:58] += 4 * np.resize([1, -1], 8)
    return frames, np.array(["plain", "with burst"])[labels]


@pytest.fixture(scope="module")
def fitted(bursts):
    return gm.AttentionClassifier(filters=8, epochs=20).fit(*bursts)


def test_it_works_in_cross_val_score(bursts):
    frames, labels = bursts
    uneven = [each[: 1 + k % 4] for k, each in enumerate(frames)]
    classifier = gm.AttentionClassifier(filters=8, epochs=12)
    for samples in (uneven, frames[:, 0]):
        scores = cross_val_score(
            classifier,
            samples,
            labels,
            groups=np.arange(60) // 2,
            cv=GroupKFold(2),
            scoring="roc_auc",
        )
        assert scores.min() > 0.9


def test_training_is_seeded_and_leaves_torch_as_it_was(bursts):
    before = torch.get_rng_state(), torch.get_num_threads()
    one, again, other = (
        gm.AttentionClassifier(filters=4, epochs=1, random_state=seed)
        .fit(*bursts)
        .predict_proba(bursts[0])
        for seed in (0, 0, 1)
    )
    assert (one == again).all() and (one != other).any()
    assert torch.equal(before[0], torch.get_rng_state()) and before[1] == torch.get_num_threads()


def test_attention_and_gradients_point_at_the_burst(bursts, fitted):
    frames = bursts[0][1::2, 0]
    panels = fitted.explain(frames, gradients=True)
    np.testing.assert_allclose(panels.stream_attention.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(panels.time_attention.sum(axis=1), 1, atol=1e-5)
    assert (
        48 <= panels.time_attention.mean(axis=0).argmax() < 60
        and 48 <= panels.relevance.mean(axis=0).argmax() < 60
    )
    attended, random = faithfulness.deletion_scores(
        fitted.network_, frames, np.random.default_rng(0)
    ).mean(axis=0)
    assert attended[3] < random[3] - 0.2
    assert [axes.get_title("left")[0] for axes in gm.plot_panels(panels[0]).axes] == list("12345")


def test_integrated_gradients_add_up_to_the_logit(bursts, fitted):
    frames = torch.tensor(bursts[0][:4, 0])
    gained = (fitted.network_(frames) - fitted.network_(0 * frames)).detach().numpy()
    total = faithfulness.integrated_gradients(fitted.network_, frames.numpy()).sum(axis=(1, 2))
    np.testing.assert_allclose(total, gained, atol=0.05 * np.abs(gained).max())


def test_bad_input_is_refused(bursts, fitted):
    with pytest.raises(gm.InputError, match="shape"):
        fitted.predict(bursts[0][:, :, :2])
    with pytest.raises(gm.InputError, match="not available"):
        choose_device("cuda:99")


@pytest.mark.parametrize("kind", [AttentionNetwork, RegressionNetwork])
def test_every_tensor_follows_the_network_to_another_device(kind):
    """The device "meta" computes nothing, but like a GPU it refuses to mix with the CPU."""
    network, frames = (
        kind(Architecture(filters=4), 2, 400).to("meta"),
        torch.ones(3, 2, 400, device="meta"),
    )
    network.loss(network(frames), torch.ones(3, device="meta")).backward()
    assert all(weight.grad.is_meta for weight in network.parameters())


def test_auto_picks_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert choose_device("auto").type == "cuda"
    with pytest.raises(gm.InputError, match="not available"):
        choose_device("cuda:1")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_trains_and_scores_like_the_cpu(corpus, tmp_path):
    gm.train(gm.load_recipe("covid_vowels", SMALL), corpus, device="cuda").save(tmp_path / "model")
    voices = [speaker_voice(99, rough) for rough in (False, True)]
    cpu, gpu = (
        [gm.load_model(tmp_path / "model", device).predict(x, RATE)["score"] for x in voices]
        for device in ("cpu", "cuda")
    )
    assert gpu == pytest.approx(cpu, abs=0.01) and gpu[0] < gpu[1]
