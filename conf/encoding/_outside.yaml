# The base of an encoder from outside the package; see docs/extending.md.
_target_: stbench.encoding.outside.OutsideEncoder
encoder:
  _target_: ???
sizes: ${vocabulary.sizes}
sample: ${vocabulary.sample}
