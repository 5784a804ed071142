info:
  description: 'Estimates with calibrated prediction intervals.


    Rows come as JSON, or as a CSV, Parquet or Arrow body with the options in the
    query string. Any body may be

    gzipped. GET /models/{name} gives an example request for each model.'
  title: giveortake
  version: 0.1.0
security:
- key: []
- {}
paths:
  /predict:
    post:
      tags:
      - Answers
      summary: Estimates and intervals from the default table model
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PredictAnswer'
            text/csv: &id002
              schema:
                type: string
            application/vnd.apache.parquet: &id001
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream: *id001
          headers:
            Giveortake-Model-Id:
              description: The id of the bundle that answered.
              schema:
                type: string
            Giveortake-Level:
              description: The level of the intervals.
              schema:
                type: string
            Giveortake-Method:
              description: The method that lower and upper repeat.
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: level
        description: The share of true values to cover, such as 0.9. The default is
          the model's own.
        schema:
          type:
          - number
          - 'null'
        required: false
      - in: query
        name: model_id
        description: Answer 409 unless the model with this id answers.
        schema:
          type:
          - string
          - 'null'
        required: false
      - in: query
        name: dates
        description: How these rows write dates such as 03/04/2025. The default is
          as in training.
        schema:
          type: string
          enum:
          - day-first
          - month-first
        required: false
      - in: query
        name: quantiles
        description: Probabilities. Each gives the value that the truth stays under
          that often.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: thresholds
        description: Values. Each gives the chance that the truth is above it.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: methods
        description: The interval methods to report. The default is all.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: keep
        description: Columns to copy into the answer, such as an id, or * for all.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: on_error
        description: Whether a bad row refuses the request, or gets an error in place
          of its results.
        schema:
          type: string
          enum:
          - refuse
          - flag
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PredictRequest'
            example:
              instances:
              - species: Adelie
                island: Torgersen
                bill_length_mm: 39.1
                bill_depth_mm: 18.7
                flipper_length_mm: 181
                sex: male
              level: 0.9
          text/csv: *id002
          application/vnd.apache.parquet: *id001
          application/vnd.apache.arrow.stream: *id001
  /models/{name}/predict:
    post:
      tags:
      - Answers
      summary: Estimates and intervals
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PredictAnswer'
            text/csv: &id004
              schema:
                type: string
            application/vnd.apache.parquet: &id003
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream: *id003
          headers:
            Giveortake-Model-Id:
              description: The id of the bundle that answered.
              schema:
                type: string
            Giveortake-Level:
              description: The level of the intervals.
              schema:
                type: string
            Giveortake-Method:
              description: The method that lower and upper repeat.
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: level
        description: The share of true values to cover, such as 0.9. The default is
          the model's own.
        schema:
          type:
          - number
          - 'null'
        required: false
      - in: query
        name: model_id
        description: Answer 409 unless the model with this id answers.
        schema:
          type:
          - string
          - 'null'
        required: false
      - in: query
        name: dates
        description: How these rows write dates such as 03/04/2025. The default is
          as in training.
        schema:
          type: string
          enum:
          - day-first
          - month-first
        required: false
      - in: query
        name: quantiles
        description: Probabilities. Each gives the value that the truth stays under
          that often.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: thresholds
        description: Values. Each gives the chance that the truth is above it.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: methods
        description: The interval methods to report. The default is all.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: keep
        description: Columns to copy into the answer, such as an id, or * for all.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: on_error
        description: Whether a bad row refuses the request, or gets an error in place
          of its results.
        schema:
          type: string
          enum:
          - refuse
          - flag
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PredictRequest'
            example:
              instances:
              - species: Adelie
                island: Torgersen
                bill_length_mm: 39.1
                bill_depth_mm: 18.7
                flipper_length_mm: 181
                sex: male
              level: 0.9
          text/csv: *id004
          application/vnd.apache.parquet: *id003
          application/vnd.apache.arrow.stream: *id003
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /forecast:
    post:
      tags:
      - Answers
      summary: Forecasts and intervals from the default forecast model
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForecastAnswer'
            text/csv: &id006
              schema:
                type: string
            application/vnd.apache.parquet: &id005
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream: *id005
          headers:
            Giveortake-Model-Id:
              description: The id of the bundle that answered.
              schema:
                type: string
            Giveortake-Level:
              description: The level of the intervals.
              schema:
                type: string
            Giveortake-Method:
              description: The method that lower and upper repeat.
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: level
        description: The share of true values to cover, such as 0.9. The default is
          the model's own.
        schema:
          type:
          - number
          - 'null'
        required: false
      - in: query
        name: model_id
        description: Answer 409 unless the model with this id answers.
        schema:
          type:
          - string
          - 'null'
        required: false
      - in: query
        name: dates
        description: How these rows write dates such as 03/04/2025. The default is
          as in training.
        schema:
          type: string
          enum:
          - day-first
          - month-first
        required: false
      - in: query
        name: quantiles
        description: Probabilities. Each gives the value that the truth stays under
          that often.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: thresholds
        description: Values. Each gives the chance that the truth is above it.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: horizon
        description: Steps ahead, up to the trained horizon, which is the default.
        schema:
          type:
          - integer
          - 'null'
        required: false
      - in: query
        name: total
        description: Add an interval for the running total.
        schema:
          type: boolean
        required: false
      requestBody:
        required: false
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ForecastRequest'
            example:
              horizon: 3
          text/csv: *id006
          application/vnd.apache.parquet: *id005
          application/vnd.apache.arrow.stream: *id005
  /models/{name}/forecast:
    post:
      tags:
      - Answers
      summary: Forecasts and intervals
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForecastAnswer'
            text/csv: &id008
              schema:
                type: string
            application/vnd.apache.parquet: &id007
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream: *id007
          headers:
            Giveortake-Model-Id:
              description: The id of the bundle that answered.
              schema:
                type: string
            Giveortake-Level:
              description: The level of the intervals.
              schema:
                type: string
            Giveortake-Method:
              description: The method that lower and upper repeat.
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: level
        description: The share of true values to cover, such as 0.9. The default is
          the model's own.
        schema:
          type:
          - number
          - 'null'
        required: false
      - in: query
        name: model_id
        description: Answer 409 unless the model with this id answers.
        schema:
          type:
          - string
          - 'null'
        required: false
      - in: query
        name: dates
        description: How these rows write dates such as 03/04/2025. The default is
          as in training.
        schema:
          type: string
          enum:
          - day-first
          - month-first
        required: false
      - in: query
        name: quantiles
        description: Probabilities. Each gives the value that the truth stays under
          that often.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: thresholds
        description: Values. Each gives the chance that the truth is above it.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: horizon
        description: Steps ahead, up to the trained horizon, which is the default.
        schema:
          type:
          - integer
          - 'null'
        required: false
      - in: query
        name: total
        description: Add an interval for the running total.
        schema:
          type: boolean
        required: false
      requestBody:
        required: false
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ForecastRequest'
            example:
              horizon: 3
          text/csv: *id008
          application/vnd.apache.parquet: *id007
          application/vnd.apache.arrow.stream: *id007
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /models/{name}/evaluate:
    post:
      tags:
      - Answers
      summary: Coverage on rows with their true values
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Evaluation'
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: level
        description: The share of true values to cover, such as 0.9. The default is
          the model's own.
        schema:
          type:
          - number
          - 'null'
        required: false
      - in: query
        name: model_id
        description: Answer 409 unless the model with this id answers.
        schema:
          type:
          - string
          - 'null'
        required: false
      - in: query
        name: dates
        description: How these rows write dates such as 03/04/2025. The default is
          as in training.
        schema:
          type: string
          enum:
          - day-first
          - month-first
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EvaluateRequest'
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet: &id009
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream: *id009
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /models:
    get:
      tags:
      - Models
      summary: What is loaded
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Models'
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
  /models/{name}:
    get:
      tags:
      - Models
      summary: A model's schema, evaluation and example request
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelDescription'
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /models/{name}/history:
    get:
      tags:
      - Models
      summary: The stored values that a forecast goes on from
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/History'
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      parameters:
      - name: key
        in: query
        description: One series' key, such as sku=A.
        schema:
          type: object
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /health/live:
    get:
      tags:
      - Operations
      summary: The server is running
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      security: []
  /health/ready:
    get:
      tags:
      - Operations
      summary: A model is loaded and warm
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      security: []
  /metrics:
    get:
      tags:
      - Operations
      summary: Prometheus metrics
      responses:
        '200':
          description: The answer.
          content:
            text/plain:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
  /v2:
    get:
      tags:
      - Open Inference Protocol
      summary: The server's name, version and extensions
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      security: []
  /v2/health/live:
    get:
      tags:
      - Open Inference Protocol
      summary: The server is running
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      security: []
  /v2/health/ready:
    get:
      tags:
      - Open Inference Protocol
      summary: A model is loaded and warm
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      security: []
  /v2/models/{name}:
    get:
      tags:
      - Open Inference Protocol
      summary: A table model's tensors
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /v2/models/{name}/ready:
    get:
      tags:
      - Open Inference Protocol
      summary: This model is loaded
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /v2/models/{name}/infer:
    post:
      tags:
      - Open Inference Protocol
      summary: Estimates and intervals, from one named tensor a feature
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InferAnswer'
            application/octet-stream: &id010
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferRequest'
          application/octet-stream: *id010
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /v2/models/{name}/versions/{version}:
    get:
      tags:
      - Open Inference Protocol
      summary: A table model's tensors
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
    - name: version
      in: path
      description: The bundle's id.
      schema:
        type: string
      required: true
  /v2/models/{name}/versions/{version}/ready:
    get:
      tags:
      - Open Inference Protocol
      summary: This model is loaded
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                type: object
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
    - name: version
      in: path
      description: The bundle's id.
      schema:
        type: string
      required: true
  /v2/models/{name}/versions/{version}/infer:
    post:
      tags:
      - Open Inference Protocol
      summary: Estimates and intervals, from one named tensor a feature
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InferAnswer'
            application/octet-stream: &id011
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferRequest'
          application/octet-stream: *id011
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
    - name: version
      in: path
      description: The bundle's id.
      schema:
        type: string
      required: true
  /ping:
    get:
      tags:
      - SageMaker and MLflow
      summary: A model is loaded and warm
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema: &id012
                type: object
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      security: []
    post:
      tags:
      - SageMaker and MLflow
      summary: A model is loaded and warm
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema: *id012
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      security: []
  /invocations:
    post:
      tags:
      - SageMaker and MLflow
      summary: Estimates and intervals, from MLflow's payload forms
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InvocationsAnswer'
            text/csv: &id014
              schema:
                type: string
            application/vnd.apache.parquet: &id013
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream: *id013
          headers:
            Giveortake-Model-Id:
              description: The id of the bundle that answered.
              schema:
                type: string
            Giveortake-Level:
              description: The level of the intervals.
              schema:
                type: string
            Giveortake-Method:
              description: The method that lower and upper repeat.
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        '503':
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: level
        description: The share of true values to cover, such as 0.9. The default is
          the model's own.
        schema:
          type:
          - number
          - 'null'
        required: false
      - in: query
        name: model_id
        description: Answer 409 unless the model with this id answers.
        schema:
          type:
          - string
          - 'null'
        required: false
      - in: query
        name: dates
        description: How these rows write dates such as 03/04/2025. The default is
          as in training.
        schema:
          type: string
          enum:
          - day-first
          - month-first
        required: false
      - in: query
        name: quantiles
        description: Probabilities. Each gives the value that the truth stays under
          that often.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: thresholds
        description: Values. Each gives the chance that the truth is above it.
        schema:
          type: array
          maxItems: 100
          items:
            type: number
        required: false
        explode: true
        style: form
      - in: query
        name: methods
        description: The interval methods to report. The default is all.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: keep
        description: Columns to copy into the answer, such as an id, or * for all.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: on_error
        description: Whether a bad row refuses the request, or gets an error in place
          of its results.
        schema:
          type: string
          enum:
          - refuse
          - flag
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InvocationsRequest'
          text/csv: *id014
          application/vnd.apache.parquet: *id013
          application/vnd.apache.arrow.stream: *id013
openapi: 3.1.0
components:
  schemas:
    Problem:
      type: object
      properties:
        title:
          type: string
        status:
          type: integer
        code:
          type: string
          description: Stable from release to release.
        detail:
          type: string
          description: What was found, and what to do.
        row:
          type: integer
        column:
          type: string
        error:
          type: string
          description: Under /v2, the detail again.
        request_id:
          type: string
      required:
      - code
      - detail
      - status
      - title
      additionalProperties: false
    PredictRequest:
      type: object
      properties:
        instances:
          type: array
          description: One object a row, by column name. Null is a missing value.
          items:
            type: object
            additionalProperties: {}
        columns:
          type: object
          description: 'In place of instances: one list a column.'
          additionalProperties:
            type: array
            items: {}
        level:
          type:
          - number
          - 'null'
          description: The share of true values to cover, such as 0.9. The default
            is the model's own.
        model_id:
          type:
          - string
          - 'null'
          description: Answer 409 unless the model with this id answers.
        dates:
          type: string
          enum:
          - day-first
          - month-first
          description: How these rows write dates such as 03/04/2025. The default
            is as in training.
        quantiles:
          type: array
          maxItems: 100
          description: Probabilities. Each gives the value that the truth stays under
            that often.
          items:
            type: number
        thresholds:
          type: array
          maxItems: 100
          description: Values. Each gives the chance that the truth is above it.
          items:
            type: number
        methods:
          type: array
          description: The interval methods to report. The default is all.
          items:
            type: string
        keep:
          type: array
          description: Columns to copy into the answer, such as an id, or * for all.
          items:
            type: string
        on_error:
          type: string
          enum:
          - refuse
          - flag
          description: Whether a bad row refuses the request, or gets an error in
            place of its results.
      additionalProperties: false
    Model:
      type: object
      properties:
        name:
          type: string
          description: The stem of the bundle's file.
        id:
          type: string
          description: Changes whenever the bundle does.
      required:
      - id
      - name
      additionalProperties: false
    Warning:
      type: object
      properties:
        code:
          type: string
        message:
          type: string
        column:
          type:
          - string
          - 'null'
      required:
      - code
      - column
      - message
      additionalProperties: false
    Bounds:
      type: object
      properties:
        lower:
          type:
          - number
          - 'null'
          description: The interval's lower end. Null only beside an error.
        upper:
          type:
          - number
          - 'null'
          description: The interval's upper end. Null only beside an error.
      required:
      - lower
      - upper
      additionalProperties: false
    Chance:
      type: object
      properties:
        probability:
          type:
          - number
          - 'null'
        value:
          type:
          - number
          - 'null'
      required:
      - probability
      - value
      additionalProperties: false
    Prediction:
      type: object
      properties:
        lower:
          type:
          - number
          - 'null'
          description: The interval's lower end. Null only beside an error.
        upper:
          type:
          - number
          - 'null'
          description: The interval's upper end. Null only beside an error.
        estimate:
          type:
          - number
          - 'null'
          description: The mean. Null only beside an error.
        cluster:
          type:
          - integer
          - 'null'
        unfamiliar:
          type:
          - boolean
          - 'null'
          description: The row is unlike any in training.
        intervals:
          type: object
          description: By method.
          additionalProperties:
            $ref: '#/components/schemas/Bounds'
        quantiles:
          type: array
          items:
            $ref: '#/components/schemas/Chance'
        thresholds:
          type: array
          description: The chance of a value above each.
          items:
            $ref: '#/components/schemas/Chance'
        error:
          type:
          - string
          - 'null'
          description: With on_error=flag, why this row has no results.
      required:
      - cluster
      - estimate
      - intervals
      - lower
      - unfamiliar
      - upper
      additionalProperties: true
    PredictAnswer:
      type: object
      properties:
        model:
          $ref: '#/components/schemas/Model'
        level:
          type: number
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Warning'
        method:
          type: string
          description: The recommended method, which lower and upper repeat.
        predictions:
          type: array
          description: In answer to instances.
          items:
            $ref: '#/components/schemas/Prediction'
        columns:
          type: object
          description: The flat form, in answer to columns or a table body.
          additionalProperties:
            type: array
            items: {}
      required:
      - level
      - method
      - model
      - warnings
      additionalProperties: false
    ForecastRequest:
      type: object
      properties:
        instances:
          type: array
          description: One object a row, by column name. Null is a missing value.
          items:
            type: object
            additionalProperties: {}
        columns:
          type: object
          description: 'In place of instances: one list a column.'
          additionalProperties:
            type: array
            items: {}
        level:
          type:
          - number
          - 'null'
          description: The share of true values to cover, such as 0.9. The default
            is the model's own.
        model_id:
          type:
          - string
          - 'null'
          description: Answer 409 unless the model with this id answers.
        dates:
          type: string
          enum:
          - day-first
          - month-first
          description: How these rows write dates such as 03/04/2025. The default
            is as in training.
        quantiles:
          type: array
          maxItems: 100
          description: Probabilities. Each gives the value that the truth stays under
            that often.
          items:
            type: number
        thresholds:
          type: array
          maxItems: 100
          description: Values. Each gives the chance that the truth is above it.
          items:
            type: number
        horizon:
          type:
          - integer
          - 'null'
          description: Steps ahead, up to the trained horizon, which is the default.
        total:
          type: boolean
          description: Add an interval for the running total.
        series:
          type:
          - array
          - 'null'
          description: 'Only these series, each by its key, as in {"sku": "A"}.'
          items:
            type: object
            additionalProperties: {}
      additionalProperties: false
    ForecastAnswer:
      type: object
      properties:
        model:
          $ref: '#/components/schemas/Model'
        level:
          type: number
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Warning'
        forecasts:
          type: array
          description: Series, time, step, estimate, lower, upper.
          items:
            type: object
            additionalProperties: {}
      required:
      - forecasts
      - level
      - model
      - warnings
      additionalProperties: false
    EvaluateRequest:
      type: object
      properties:
        instances:
          type: array
          description: One object a row, by column name. Null is a missing value.
          items:
            type: object
            additionalProperties: {}
        columns:
          type: object
          description: 'In place of instances: one list a column.'
          additionalProperties:
            type: array
            items: {}
        level:
          type:
          - number
          - 'null'
          description: The share of true values to cover, such as 0.9. The default
            is the model's own.
        model_id:
          type:
          - string
          - 'null'
          description: Answer 409 unless the model with this id answers.
        dates:
          type: string
          enum:
          - day-first
          - month-first
          description: How these rows write dates such as 03/04/2025. The default
            is as in training.
      additionalProperties: false
    Evaluation:
      type: object
      properties:
        model:
          $ref: '#/components/schemas/Model'
        level:
          type: number
        rows:
          type: integer
        covered:
          type: integer
          description: Rows inside the recommended interval.
        lost:
          type: boolean
          description: Coverage is lower than chance can explain.
      required:
      - covered
      - level
      - lost
      - model
      - rows
      additionalProperties: true
    ModelSummary:
      type: object
      properties:
        name:
          type: string
          description: The stem of the bundle's file.
        id:
          type: string
          description: Changes whenever the bundle does.
        kind:
          type: string
          enum:
          - table
          - forecast
        level:
          type: number
        default:
          type: boolean
          description: It answers the short route of its kind.
      required:
      - default
      - id
      - kind
      - level
      - name
      additionalProperties: false
    Models:
      type: object
      properties:
        models:
          type: array
          items:
            $ref: '#/components/schemas/ModelSummary'
      required:
      - models
      additionalProperties: false
    ModelDescription:
      type: object
      properties:
        name:
          type: string
          description: The stem of the bundle's file.
        id:
          type: string
          description: Changes whenever the bundle does.
        kind:
          type: string
        parent:
          type:
          - string
          - 'null'
          description: The id that it was recalibrated from.
        settings:
          type: object
          additionalProperties: {}
        evaluation:
          type: object
          additionalProperties: {}
        example:
          type: object
          description: A request that this model answers.
          additionalProperties: {}
      required:
      - evaluation
      - example
      - id
      - kind
      - name
      - parent
      - settings
      additionalProperties: true
    History:
      type: object
      properties:
        model:
          $ref: '#/components/schemas/Model'
        times:
          type: array
          items: {}
        values:
          type: array
          description: Null is a gap.
          items:
            type:
            - number
            - 'null'
        next_times:
          type: array
          description: The times of the steps ahead.
          items: {}
      required:
      - model
      - next_times
      - times
      - values
      additionalProperties: false
    Tensor:
      type: object
      properties:
        name:
          type: string
        datatype:
          type: string
          enum:
          - BOOL
          - INT8
          - INT16
          - INT32
          - INT64
          - UINT8
          - UINT16
          - UINT32
          - UINT64
          - FP16
          - FP32
          - FP64
          - BYTES
        shape:
          type: array
          items:
            type: integer
        parameters:
          type: object
          additionalProperties: {}
        data:
          type: array
          items: {}
      required:
      - datatype
      - name
      - shape
      additionalProperties: false
    ModelMetadata:
      type: object
      properties:
        name:
          type: string
        versions:
          type: array
          items:
            type: string
        platform:
          type: string
        inputs:
          type: array
          items:
            $ref: '#/components/schemas/Tensor'
        outputs:
          type: array
          items:
            $ref: '#/components/schemas/Tensor'
      required:
      - inputs
      - name
      - outputs
      - platform
      - versions
      additionalProperties: false
    InputParameters:
      type: object
      properties:
        binary_data_size:
          type: integer
          minimum: 0
    InputTensor:
      type: object
      properties:
        name:
          type: string
          description: The feature's name.
        datatype:
          type: string
          enum:
          - BOOL
          - INT8
          - INT16
          - INT32
          - INT64
          - UINT8
          - UINT16
          - UINT32
          - UINT64
          - FP16
          - FP32
          - FP64
          - BYTES
        shape:
          type: array
          minItems: 1
          maxItems: 2
          description: '[rows] or [rows, 1].'
          items:
            type: integer
            minimum: 0
        parameters:
          $ref: '#/components/schemas/InputParameters'
        data: {}
      required:
      - datatype
      - name
      - shape
    OutputParameters:
      type: object
      properties:
        binary_data:
          type: boolean
    OutputRequest:
      type: object
      properties:
        name:
          type: string
          description: A column of the flat form.
        parameters:
          $ref: '#/components/schemas/OutputParameters'
      required:
      - name
    InferRequest:
      type: object
      properties:
        id:
          type:
          - string
          - 'null'
        parameters:
          type: object
          description: The options of /predict. Lists may be comma-separated.
          additionalProperties: {}
        inputs:
          type: array
          items:
            $ref: '#/components/schemas/InputTensor'
        outputs:
          type: array
          items:
            $ref: '#/components/schemas/OutputRequest'
      required:
      - inputs
    InferAnswer:
      type: object
      properties:
        model_name:
          type: string
        model_version:
          type: string
        id:
          type: string
        parameters:
          type: object
          additionalProperties: {}
        outputs:
          type: array
          items:
            $ref: '#/components/schemas/Tensor'
      required:
      - model_name
      - model_version
      - outputs
      - parameters
      additionalProperties: false
    PredictOptions:
      type: object
      properties:
        level:
          type:
          - number
          - 'null'
          description: The share of true values to cover, such as 0.9. The default
            is the model's own.
        model_id:
          type:
          - string
          - 'null'
          description: Answer 409 unless the model with this id answers.
        dates:
          type: string
          enum:
          - day-first
          - month-first
          description: How these rows write dates such as 03/04/2025. The default
            is as in training.
        quantiles:
          type: array
          maxItems: 100
          description: Probabilities. Each gives the value that the truth stays under
            that often.
          items:
            type: number
        thresholds:
          type: array
          maxItems: 100
          description: Values. Each gives the chance that the truth is above it.
          items:
            type: number
        methods:
          type: array
          description: The interval methods to report. The default is all.
          items:
            type: string
        keep:
          type: array
          description: Columns to copy into the answer, such as an id, or * for all.
          items:
            type: string
        on_error:
          type: string
          enum:
          - refuse
          - flag
          description: Whether a bad row refuses the request, or gets an error in
            place of its results.
      additionalProperties: false
    InvocationsRequest:
      type: object
      properties:
        dataframe_split:
          type: object
          description: '{"columns": [names], "data": [rows]}.'
          additionalProperties: {}
        dataframe_records:
          type: array
          items:
            type: object
            additionalProperties: {}
        instances:
          description: A list of records, or one list a column.
        inputs:
          description: A list of records, or one list a column.
        params:
          anyOf:
          - $ref: '#/components/schemas/PredictOptions'
          - type: 'null'
      additionalProperties: false
    InvocationsAnswer:
      type: object
      properties:
        predictions:
          type: array
          description: The flat form, one object a row.
          items:
            type: object
            additionalProperties: {}
      required:
      - predictions
      additionalProperties: false
  responses:
    Refused:
      description: A problem document (RFC 9457).
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: Needed when the server has GIVEORTAKE_API_KEY set.
