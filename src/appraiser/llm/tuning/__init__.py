"""LoRA fine-tuning and constrained decoding. All but `corpus` need the `finetune` extra."""

ADAPTER_WEIGHTS, ADAPTER_CONFIG = "adapter_model.safetensors", "adapter_config.json"
