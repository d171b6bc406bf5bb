_target_: stbench.descriptors.hoof.Hoof
flow: ${flow}
bins: 150
