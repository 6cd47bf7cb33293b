"""What a voice says about the larynx. Each name loads its libraries when it is first used."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "errors": ["InputError"],
    "io.audio": ["load_audio", "save_audio"],
    "dsp.flow": ["inverse_filter"],
    "dsp.voice": ["find_closures"],
    "physics.oscillator": ["fit_oscillator", "OscillatorFit"],
    "physics.dual_flow": ["dual_flow", "DualFlow"],
    "measures.analysis": ["Analysis"],
    "measures.recording": ["analyze", "analyze_in_detail"],
    "measures.calibration": ["Calibration"],
    "measures.descriptors": ["DESCRIPTORS"],
    "models.estimators": ["AttentionClassifier", "AttentionRegressor", "EvidenceClassifier"],
    "models.panels": ["Panels"],
    "report.explanation": ["Explanation"],
    "report.panels": ["plot_panels"],
    "report.voice_picture": ["plot_analysis"],
    "tasks.streams.examples": ["stream_frames", "describe"],
    "tasks.recipe_files": ["load_recipe"],
    "tasks.running": ["run_recipe"],
    "tasks.neck.model": ["NeckModel"],
    "physics.neck": ["neck_transfer", "neck_flow"],
    "physics.six_mass": ["simulate_folds"],
    "tasks.inverse.video": ["estimate_folds"],
    "physics.simulated_voice": ["simulate_voice", "SimulatedVoice"],
    "tasks.inverse.voice": ["estimate_voice"],
    "physics.tongue": ["Tongue", "NotConverged"],
    "tasks.inverse.tongue": ["estimate_tongue"],
    "physics.neck_fit": ["fit_neck"],
    "tasks.streams.model": ["Model"],
    "tasks.loading": ["load_model"],
    "tasks.training": ["train"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'glottalml' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"glottalml.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
