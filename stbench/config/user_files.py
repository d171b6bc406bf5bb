"""Users' YAML files, as editors save them."""

import re
from pathlib import Path

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from stbench.core.text import read_text
from stbench.errors import StbenchError

_PACKAGE = re.compile(r"^\s*#\s*@package\s+(\S+)", re.MULTILINE)
_WHOLE_CONFIGS = ("method", "experiment")  # these groups choose from the others


class UserSource(FileConfigSource):
    """Hydra's own source reads `# @package` only from a file's very first line."""

    @staticmethod
    def scheme() -> str:
        return "user"

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        text = read_text(path).replace("\xa0", " ")  # as copied from a web page
        try:
            is_mapping = isinstance(yaml.compose(text), yaml.MappingNode)
            config = OmegaConf.create(text) if is_mapping else None
        except yaml.YAMLError as error:
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            cause = str(getattr(error, "problem", error))
            cause = "indent with spaces, not tabs" if r"'\t'" in cause else cause
            raise StbenchError(f"{path}, line {line}: {cause}") from error
        if config is None:
            raise StbenchError(f"{path}, line 1: expected settings, as `key: value` lines")
        is_whole = path.parent.name in _WHOLE_CONFIGS and "channels" not in config
        package = next(iter(_PACKAGE.findall(text)), "_global_" if is_whole else None)
        return ConfigResult(self.provider, self.full_path(), config, {"package": package})


SourcesRegistry.instance().register(UserSource)
