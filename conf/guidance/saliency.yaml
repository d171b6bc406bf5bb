_target_: stbench.guidance.guide.Guidance
threshold: 0.2  # saliency above this is foreground
max_share: 0.5  # a frame is kept if less of it than this is foreground
saliency:
  _target_: stbench.guidance.margolin.Margolin
  region: 16  # the side of a superpixel, in pixels
  prior: centre  # or level_sets, which adds Gaussians where the map is strong
  spread: 0.5  # the Gaussians' standard deviation, as a share of the frame's height and width
  side: null  # resize frames so that the longer side is this; null leaves them
