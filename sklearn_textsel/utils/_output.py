"""Steps whose output is never a DataFrame."""

from typing import Any, TypeVar

from sklearn.base import TransformerMixin

Step = TypeVar("Step")


class PlainOutputMixin(TransformerMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer that returns texts, tokens or a sparse matrix, whatever ``transform_output`` asks for."""

    def __init_subclass__(cls, **options: Any) -> None:
        # scikit-learn decides for each subclass again whether to wrap its output.
        super().__init_subclass__(auto_wrap_output_keys=None, **options)

    def set_output(self: Step, *, transform: str | None = None) -> Step:
        """Accept a pipeline's choice of output container. It does not apply to this step.

        Parameters
        ----------
        transform : str, default=None
            Not used.

        Returns
        -------
        self : object
            The same step, unchanged.
        """
        return self
