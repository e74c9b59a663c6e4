"""The method that gives a `Model` its per-column form."""

from typing import Any

from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from simlab.model.portable.fitting import per_column_metric
from simlab.model.portable.form import PerColumnMetric


class PortableMixin:
    @available_if(lambda model: model.spec.has_metric)
    def per_column(self: Any, X: Any) -> PerColumnMetric:
        """The metric as a weight and a curve for each column, to save as JSON or CSV.

        It is the same metric if that joins no two columns, as with a diagonal matrix. Otherwise it
        is fitted to the full metric, and its ``fidelity`` says how closely it follows.

        Parameters
        ----------
        X : array-like
            Rows like those that will be compared, such as the training rows. Labels are not
            needed. A fixed sample of at most 2,000 is used, and fewer of a wide table.

        Examples
        --------
        >>> from simlab import KNN, Model, load_dataset
        >>> iris = load_dataset("iris")
        >>> form = Model(KNN()).fit(iris.features, iris.labels).per_column(iris.features)
        >>> form.fidelity.exact, form.weights.round(6).tolist()
        (True, [1.0, 1.0, 1.0, 1.0])
        """
        check_is_fitted(self)
        return per_column_metric(self.embedding_, self.preprocessor_, X)
