from tests.corpora.archives import cache_folder, mirror, tfds_offline

__all__ = ["cache_folder", "mirror", "tfds_offline"]
