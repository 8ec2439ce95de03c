from irt.models.result import Fit as Fit  # noqa: F401  MOVED
from irt.models.result import describe as describe  # noqa: F401  MOVED
from irt.models.result import predictor_of as predictor_of  # noqa: F401  MOVED
from irt.models.result import scale_of as scale_of  # noqa: F401  MOVED
from irt.models.tables import with_bounds as with_bounds  # noqa: F401  MOVED
from irt.present.estimates import doubt_of_model as doubt_of_model  # noqa: F401  MOVED
from irt.present.estimates import narrow_errors as narrow_errors  # noqa: F401  MOVED
from irt.present.estimates import shown_estimates as shown_estimates  # noqa: F401  MOVED
