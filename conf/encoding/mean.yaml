_target_: stbench.encoding.mean.Mean
sample: ${vocabulary.sample}
