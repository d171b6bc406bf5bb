_target_: stbench.encoding.fisher.Fisher
sizes: [64]  # Gaussians; vocabulary.sizes counts words, and does not apply
restarts: 1
sample: ${vocabulary.sample}
components: 64  # kept by PCA
positions: null  # the coordinates to append to each vector, such as y or tyx
intra: false  # normalise each Gaussian's part
shrink: 0  # take the gradients from means that are moved this far towards the origin
