"""Routes for other servers' protocols: Open Inference, SageMaker and MLflow."""
