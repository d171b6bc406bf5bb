_target_: stbench.detectors.frames.Snippets
length: ${oc.select:dataset.snippet,null}  # frames; null is the whole clip
