# @package _global_
protocol: null  # the dataset's own
