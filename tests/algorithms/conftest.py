import warnings

import pytest
from sklearn import datasets
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True)
def no_unexpected_warnings():
    """An overflow in NumPy, or a solver that does not settle, fails the test that did not ask for it."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """These matrices are small, and threads only get in the way of the other test processes."""
    with threadpool_limits(1):
        yield


@pytest.fixture(params=["iris", "wine", "breast_cancer", "digits"])
def labelled(request):
    """Each of scikit-learn's bundled classification sets, unscaled."""
    return getattr(datasets, f"load_{request.param}")(return_X_y=True)
