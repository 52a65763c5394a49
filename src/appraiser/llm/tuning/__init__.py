"""LoRA fine-tuning and constrained decoding. All but `corpus` need the `finetune` extra."""
