_target_: stbench.encoding.bag_of_words.BagOfWords
sizes: ${vocabulary.sizes}
restarts: ${vocabulary.restarts}
sample: ${vocabulary.sample}
vectors_per_word: null  # if set, shrink a vocabulary that has fewer training vectors a word
