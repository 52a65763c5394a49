"""The base learners. `protocol` says what one is."""

from appraiser.engine.learners.embedding import EmbeddingRidge
from appraiser.engine.learners.kernel import KernelRidge
from appraiser.engine.learners.linear import LinearSvm
from appraiser.engine.learners.neighbours import Neighbours
from appraiser.engine.learners.network import Networks
from appraiser.engine.learners.protocol import Learner

#: The stacker trusts the first prediction most, and a learner may use the out-of-fold residuals of one before it.
LEARNERS: list[type[Learner]] = [Networks, KernelRidge, LinearSvm, EmbeddingRidge, Neighbours]
