_target_: stbench.descriptors.pretrained.Pretrained
network: microsoft/xclip-base-patch32  # a name on Hugging Face, or a folder
revision: null  # a commit; null takes the one on this computer, else the newest
frames: 8
side: 224
