"""Scikit-learn's protocol for parameters, for objects that must load without scikit-learn, which is slow to import."""

import inspect
from typing import Any, Self

from beltrami._core import checks
from beltrami._core.errors import InputError


class Parameters:
    """An object whose constructor stores each argument unchanged under its own name, so that it can be cloned."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the constructor's arguments. If ``deep``, also those of an inner object, as in ``estimator__t``."""
        parts = inspect.signature(type(self)).parameters.values()
        names = [part.name for part in parts if part.kind not in (part.VAR_POSITIONAL, part.VAR_KEYWORD)]
        params = {name: getattr(self, name) for name in names}
        for name in names:
            if deep and isinstance(params[name], Parameters):
                params |= {f"{name}__{key}": value for key, value in params[name].get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change some arguments, and forget any fit. If the constructor refuses them, nothing changes."""
        own = self.get_params(deep=False)
        inner: dict[str, dict[str, Any]] = {}
        for key, value in params.items():
            name, nested, rest = key.partition("__")
            checks.choice(name, f"parameter of {type(self).__name__}", own)
            if nested:
                inner.setdefault(name, {})[rest] = value
            else:
                own[name] = value
        changed = type(self)(**own)
        for name, settings in inner.items():
            if not isinstance(own[name], Parameters):
                raise InputError(f"{name} is {own[name]!r:.80}, which has no parameters of its own")
            own[name].set_params(**settings)
        if params:
            self.__dict__ = vars(changed)
        return self
