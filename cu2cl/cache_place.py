"""Where the cache folder is. This module imports little, since `bytecode` needs it first of all."""

import os
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("CU2CL_CACHE_DIR"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_cache_path("cu2cl")
