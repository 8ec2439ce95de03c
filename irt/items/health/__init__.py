"""Is a benchmark still worth running?

`vitals` measures one block of items, and says whether it is saturated. `worth` says what each
benchmark adds to a suite, and what it costs. `analysis` puts the two together.
"""

from irt.items.health.analysis import Health, health_of
from irt.items.health.vitals import Vitals

__all__ = ["Health", "Vitals", "health_of"]
