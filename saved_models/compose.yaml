# kerasnli export --out saved_models/nli
# docker compose -f saved_models/compose.yaml up
services:
  nli:
    image: tensorflow/serving:2.21.0
    platform: linux/amd64 # The only one that it is published for.
    command:
      - --model_config_file=/models/models.config
      # The default is 30 s. A full batch of 512-piece pairs takes `large` minutes on two cores.
      - --rest_api_timeout_in_ms=1200000
      - --enable_batching=true
      - --batching_parameters_file=/models/batching.config
    volumes:
      - .:/models:ro
    # The server has no authentication, so its ports are for this machine only.
    ports:
      - "127.0.0.1:8500:8500" # gRPC
      - "127.0.0.1:8501:8501" # REST
