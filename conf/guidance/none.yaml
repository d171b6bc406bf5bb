# @package _global_
guidance: null
