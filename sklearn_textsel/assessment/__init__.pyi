from ._assessment import Assessment as Assessment
from ._assessment import assess_best as assess_best
from ._assessment import assess_fitted as assess_fitted
from ._assessment import cross_validate as cross_validate
from ._assessment import fit_rows as fit_rows
from ._report import write_report as write_report
