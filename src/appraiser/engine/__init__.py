"""The model: base learners on sparse features, and a stacker over their out-of-fold predictions."""
