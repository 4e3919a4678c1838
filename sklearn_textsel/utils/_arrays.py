"""Names for the kinds of array that pass between the folders."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
# Row numbers, column numbers or group numbers.
Indices = NDArray[np.intp]
# The training rows and the test rows.
Split = tuple[Indices, Indices]
# Places in a long flat array, such as the offsets of its documents.
Positions = NDArray[np.int64]
# The numbers of words or terms.
Ids = NDArray[np.int32]
# The data, indices and indptr of a compressed sparse matrix.
SparseArrays = tuple[NDArray, NDArray, NDArray]
