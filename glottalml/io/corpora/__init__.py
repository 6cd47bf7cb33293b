"""Known corpora, read as they are downloaded. Each module has `matches` and `read`."""

from pathlib import Path

from glottalml.errors import InputError
from glottalml.io.atomic import PathLike
from glottalml.io.corpora import coswara, minsk, svd, voiced
from glottalml.io.manifest import Recording, read_manifest

CORPORA = {"SVD": svd, "VOICED": voiced, "Minsk": minsk, "Coswara": coswara}


def read_recordings(source: PathLike, label_column: str = "label") -> list[Recording]:
    """The recordings of a manifest, or of a known corpus's folder."""
    path = Path(source)
    if not path.exists():
        raise InputError("no such file or folder", source)
    if not path.is_dir():
        return read_manifest(source, ("speaker", label_column))
    for name, corpus in CORPORA.items():
        if corpus.matches(path):
            if recordings := corpus.read(path):
                return recordings
            raise InputError(f"has the tables of {name} but none of its recordings", source)
    raise InputError(
        f"is not a folder of {', '.join(CORPORA)}; for your own recordings, give a manifest "
        "with the columns path, speaker and label",
        source,
    )
