backend: local
address: null
