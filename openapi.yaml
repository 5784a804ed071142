info:
  description: 'Estimates with calibrated prediction intervals.


    Rows come as JSON, or as a CSV, Parquet or Arrow body with the options in the
    query string. Any body may be

    gzipped. A route without a model''s name asks the default model. On a server with
    a key, authorize to see the

    loaded models'' examples.'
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
      summary: Estimates and intervals
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PredictAnswer'
            text/csv:
              schema:
                type: string
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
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
            Giveortake-Correction:
              description: 'How outcomes have changed the answer: shift, stretch and
                outcomes.'
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        name: explain
        description: Add the why_ and width_ parts, which add up to estimate and width.
        schema:
          type: boolean
        required: false
      - in: query
        name: sum
        description: Answer for the sum over rows or series, with its own interval.
        schema:
          type: boolean
        required: false
      - in: query
        name: by
        description: Columns. Answer with one sum for each of their values.
        schema:
          type: array
          maxItems: 10
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: raw_text
        description: In CSV or TSV, do not escape text that a spreadsheet would run.
        schema:
          type: boolean
        required: false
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
        name: id
        description: 'With a store: the key column under which each row is recorded.'
        schema:
          type: string
        required: false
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
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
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
            text/csv:
              schema:
                type: string
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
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
            Giveortake-Correction:
              description: 'How outcomes have changed the answer: shift, stretch and
                outcomes.'
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        name: explain
        description: Add the why_ and width_ parts, which add up to estimate and width.
        schema:
          type: boolean
        required: false
      - in: query
        name: sum
        description: Answer for the sum over rows or series, with its own interval.
        schema:
          type: boolean
        required: false
      - in: query
        name: by
        description: Columns. Answer with one sum for each of their values.
        schema:
          type: array
          maxItems: 10
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: raw_text
        description: In CSV or TSV, do not escape text that a spreadsheet would run.
        schema:
          type: boolean
        required: false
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
        name: id
        description: 'With a store: the key column under which each row is recorded.'
        schema:
          type: string
        required: false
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
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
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
      summary: Forecasts and intervals
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForecastAnswer'
            text/csv:
              schema:
                type: string
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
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
            Giveortake-Correction:
              description: 'How outcomes have changed the answer: shift, stretch and
                outcomes.'
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        name: explain
        description: Add the why_ and width_ parts, which add up to estimate and width.
        schema:
          type: boolean
        required: false
      - in: query
        name: sum
        description: Answer for the sum over rows or series, with its own interval.
        schema:
          type: boolean
        required: false
      - in: query
        name: by
        description: Columns. Answer with one sum for each of their values.
        schema:
          type: array
          maxItems: 10
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: raw_text
        description: In CSV or TSV, do not escape text that a spreadsheet would run.
        schema:
          type: boolean
        required: false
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
      - in: query
        name: record
        description: 'With a store: false for a what-if, which outcomes must not judge.'
        schema:
          type: boolean
        required: false
      requestBody:
        required: false
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ForecastRequest'
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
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
            text/csv:
              schema:
                type: string
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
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
            Giveortake-Correction:
              description: 'How outcomes have changed the answer: shift, stretch and
                outcomes.'
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        name: explain
        description: Add the why_ and width_ parts, which add up to estimate and width.
        schema:
          type: boolean
        required: false
      - in: query
        name: sum
        description: Answer for the sum over rows or series, with its own interval.
        schema:
          type: boolean
        required: false
      - in: query
        name: by
        description: Columns. Answer with one sum for each of their values.
        schema:
          type: array
          maxItems: 10
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: raw_text
        description: In CSV or TSV, do not escape text that a spreadsheet would run.
        schema:
          type: boolean
        required: false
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
      - in: query
        name: record
        description: 'With a store: false for a what-if, which outcomes must not judge.'
        schema:
          type: boolean
        required: false
      requestBody:
        required: false
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ForecastRequest'
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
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
      summary: Coverage and bias on rows with their true values
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                oneOf:
                - $ref: '#/components/schemas/TableEvaluationAnswer'
                - $ref: '#/components/schemas/ForecastEvaluationAnswer'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        name: by
        description: Columns whose every value is measured and tested too. They need
          not be features.
        schema:
          type: array
          maxItems: 10
          items:
            type: string
        required: false
        explode: true
        style: form
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EvaluateRequest'
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /models/{name}/compare:
    post:
      tags:
      - Answers
      summary: Whether another model is worse than this one, on rows with their true
        values
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ComparisonAnswer'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        name: candidate
        description: 'Required: the name of the new model, to test against this one.'
        schema:
          type: string
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CompareRequest'
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
  /models/{name}/outcomes:
    post:
      tags:
      - With a store
      summary: True values of what was served
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OutcomesAnswer'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: id
        description: 'For a table: the name of the key column.'
        schema:
          type: string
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
              $ref: '#/components/schemas/OutcomesRequest'
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
      schema:
        type: string
      required: true
    get:
      tags:
      - With a store
      summary: The served rows with their true values, as a table to train on
      responses:
        '200':
          description: The answer.
          content:
            text/csv:
              schema:
                type: string
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: since
        description: Only rows served from then on, such as 2027-03-01 or 2027-03-01T12:00:00Z.
        schema:
          type: string
          format: date-time
        required: false
      - in: query
        name: until
        description: Only rows served before then.
        schema:
          type: string
          format: date-time
        required: false
      - in: query
        name: answers
        description: Add what was served, which a table to train on must not have.
        schema:
          type: boolean
        required: false
      - in: query
        name: raw_text
        description: In CSV or TSV, do not escape text that a spreadsheet would run.
        schema:
          type: boolean
        required: false
  /models/{name}/coverage:
    get:
      tags:
      - With a store
      summary: How the bounds that were served have done
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Coverage'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: since
        description: Only rows served from then on, such as 2027-03-01 or 2027-03-01T12:00:00Z.
        schema:
          type: string
          format: date-time
        required: false
      - in: query
        name: by
        description: Recorded columns, each of whose values is tested apart.
        schema:
          type: array
          maxItems: 10
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: period
        description: The periods of over_time. The default suits the span.
        schema:
          type: string
          enum:
          - minute
          - hour
          - day
          - week
        required: false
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
        5XX:
          $ref: '#/components/responses/Refused'
  /models/{name}:
    get:
      tags:
      - Models
      summary: A model's schema, evaluation and example
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelDescription'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        5XX:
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
    post:
      tags:
      - Models
      summary: The same, with newer rows laid over the stored ones
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/History'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
          $ref: '#/components/responses/Refused'
      parameters:
      - in: query
        name: series
        description: 'Only these series, each by its key, as in {"sku": "A"}.'
        schema:
          type:
          - array
          - 'null'
          items:
            type: object
            additionalProperties: {}
        required: false
        explode: true
        style: form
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
        required: false
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/HistoryRequest'
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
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
                $ref: '#/components/schemas/Live'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
                $ref: '#/components/schemas/Ready'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        5XX:
          $ref: '#/components/responses/Refused'
  /v2:
    get:
      tags:
      - Open Inference Protocol
      summary: The server's name and extensions
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerMetadata'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
                $ref: '#/components/schemas/Live'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
                $ref: '#/components/schemas/Ready'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        5XX:
          $ref: '#/components/responses/Refused'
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
        5XX:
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
                $ref: '#/components/schemas/ModelReady'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
          $ref: '#/components/responses/Refused'
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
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
                $ref: '#/components/schemas/ModelReady'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
            application/octet-stream:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
          $ref: '#/components/responses/Refused'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferRequest'
          application/octet-stream:
            schema:
              type: string
              format: binary
    parameters:
    - name: name
      in: path
      description: The stem of the bundle's file.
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
            application/octet-stream:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
          $ref: '#/components/responses/Refused'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferRequest'
          application/octet-stream:
            schema:
              type: string
              format: binary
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
              schema:
                $ref: '#/components/schemas/Ready'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
              schema:
                $ref: '#/components/schemas/Ready'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
          $ref: '#/components/responses/Refused'
      security: []
  /health:
    get:
      tags:
      - SageMaker and MLflow
      summary: A model is loaded and warm
      responses:
        '200':
          description: The answer.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ready'
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
          $ref: '#/components/responses/Refused'
      security: []
  /version:
    get:
      tags:
      - SageMaker and MLflow
      summary: The server's version
      responses:
        '200':
          description: The answer.
          content:
            text/plain:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
            text/csv:
              schema:
                type: string
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/vnd.apache.arrow.stream:
              schema:
                type: string
                format: binary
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
            Giveortake-Correction:
              description: 'How outcomes have changed the answer: shift, stretch and
                outcomes.'
              schema:
                type: string
            Giveortake-Warnings:
              description: Warning codes, with commas between.
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Refused'
        5XX:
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
        name: explain
        description: Add the why_ and width_ parts, which add up to estimate and width.
        schema:
          type: boolean
        required: false
      - in: query
        name: sum
        description: Answer for the sum over rows or series, with its own interval.
        schema:
          type: boolean
        required: false
      - in: query
        name: by
        description: Columns. Answer with one sum for each of their values.
        schema:
          type: array
          maxItems: 10
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: raw_text
        description: In CSV or TSV, do not escape text that a spreadsheet would run.
        schema:
          type: boolean
        required: false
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
        name: id
        description: 'With a store: the key column under which each row is recorded.'
        schema:
          type: string
        required: false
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
          text/csv:
            schema:
              type: string
          application/vnd.apache.parquet:
            schema:
              type: string
              format: binary
          application/vnd.apache.arrow.stream:
            schema:
              type: string
              format: binary
openapi: 3.1.0
components:
  schemas:
    PredictAnswer:
      title: PredictAnswer
      description: Has predictions in answer to instances, and otherwise columns.
      type: object
      properties:
        model:
          $ref: '#/components/schemas/ModelLabel'
        level:
          type: number
        method:
          description: The method that lower and upper repeat.
          anyOf:
          - type: string
          - type: 'null'
        predictions:
          type: array
          items:
            $ref: '#/components/schemas/Prediction'
        columns:
          description: The flat form, one list a column.
          type: object
          additionalProperties:
            type: array
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        correction:
          $ref: '#/components/schemas/AppliedCorrection'
      required:
      - model
      - level
      - method
      - warnings
    ModelLabel:
      title: ModelLabel
      description: The model that answered.
      type: object
      properties:
        name:
          description: The stem of the bundle's file.
          type: string
        id:
          description: Changes whenever the bundle does.
          type: string
      required:
      - name
      - id
    Prediction:
      title: Prediction
      description: 'One row''s answer, beside any kept columns and why_ and width_
        shares. Its results are null only if it

        has an error. A sum is in the flat form, and has no cluster, unfamiliar or
        intervals.'
      type: object
      properties:
        estimate:
          description: The mean.
          anyOf:
          - type: number
          - type: 'null'
        lower:
          anyOf:
          - type: number
          - type: 'null'
        upper:
          anyOf:
          - type: number
          - type: 'null'
        cluster:
          anyOf:
          - type: integer
          - type: 'null'
        unfamiliar:
          description: The row is unlike any in training.
          anyOf:
          - type: boolean
          - type: 'null'
        intervals:
          description: By method.
          type: object
          additionalProperties:
            $ref: '#/components/schemas/Bounds'
        quantiles:
          type: array
          items:
            $ref: '#/components/schemas/Quantile'
        thresholds:
          type: array
          items:
            $ref: '#/components/schemas/Threshold'
        error:
          description: With on_error=flag, why it has no results.
          anyOf:
          - type: string
          - type: 'null'
      required:
      - estimate
      - lower
      - upper
    Bounds:
      title: Bounds
      description: One method's interval.
      type: object
      properties:
        lower:
          anyOf:
          - type: number
          - type: 'null'
        upper:
          anyOf:
          - type: number
          - type: 'null'
      required:
      - lower
      - upper
    Quantile:
      title: Quantile
      description: The value that the truth stays under with this probability.
      type: object
      properties:
        probability:
          type: number
        value:
          anyOf:
          - type: number
          - type: 'null'
      required:
      - probability
      - value
    Threshold:
      title: Threshold
      description: The probability that the truth is above this value.
      type: object
      properties:
        value:
          type: number
        probability:
          anyOf:
          - type: number
          - type: 'null'
      required:
      - value
      - probability
    Notice:
      title: Notice
      description: Something worth knowing that does not stop the job.
      type: object
      properties:
        code:
          type: string
        message:
          type: string
        column:
          anyOf:
          - type: string
          - type: 'null'
          default: null
      required:
      - code
      - message
    AppliedCorrection:
      title: AppliedCorrection
      description: How outcomes have changed this answer from the bundle's own.
      type: object
      properties:
        shift:
          description: In standard deviations of a typical row's error.
          type: number
        stretch:
          description: The factor on the width.
          type: number
        outcomes:
          description: How many it was learned from.
          type: integer
      required:
      - shift
      - stretch
      - outcomes
    ForecastAnswer:
      title: ForecastAnswer
      description: A forecast has the series and time columns, then step, estimate,
        lower and upper.
      type: object
      properties:
        model:
          $ref: '#/components/schemas/ModelLabel'
        level:
          type: number
        forecasts:
          description: The flat form, one object a row.
          type: array
          items:
            type: object
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        correction:
          $ref: '#/components/schemas/AppliedCorrection'
      required:
      - model
      - level
      - forecasts
      - warnings
    ComparisonAnswer:
      title: ComparisonAnswer
      type: object
      properties:
        worse:
          description: The new model is worse in at least one figure, beyond chance.
          type: boolean
        better:
          description: It is better in at least one figure, and worse in none.
          type: boolean
        finding:
          type: string
        level:
          type: number
        rows:
          description: The rows, or forecasts, that both models answered.
          type: integer
        interval_score:
          $ref: '#/components/schemas/Difference'
        rmse:
          $ref: '#/components/schemas/Difference'
        coverage:
          $ref: '#/components/schemas/Difference'
        old:
          $ref: '#/components/schemas/Figures'
        new:
          $ref: '#/components/schemas/Figures'
        tolerance:
          description: A score or error within this share of the old one is equal.
          type: number
        false_alarm_rate:
          description: The most often that an equal model is called worse.
          type: number
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        model:
          $ref: '#/components/schemas/ModelLabel'
        candidate:
          $ref: '#/components/schemas/ModelLabel'
      required:
      - worse
      - better
      - finding
      - level
      - rows
      - interval_score
      - rmse
      - coverage
      - old
      - new
      - tolerance
      - false_alarm_rate
      - warnings
      - model
      - candidate
    Difference:
      title: Difference
      description: One figure of two models on the same rows.
      type: object
      properties:
        old:
          type: number
        new:
          type: number
        change:
          description: A share of the old figure, or null if that is 0. For coverage,
            new - old.
          anyOf:
          - type: number
          - type: 'null'
        change_low:
          description: With change_high, the 95% range of the change.
          anyOf:
          - type: number
          - type: 'null'
        change_high:
          anyOf:
          - type: number
          - type: 'null'
        p_value:
          description: The chance of so bad a change, if it is truly within tolerance.
          type: number
        worse:
          type: boolean
        better:
          type: boolean
      required:
      - old
      - new
      - change
      - change_low
      - change_high
      - p_value
      - worse
      - better
    Figures:
      title: Figures
      description: How estimates and intervals did on some rows.
      type: object
      properties:
        rows:
          type: integer
        covered:
          description: Rows whose true value lies inside their interval.
          type: integer
        coverage:
          type: number
        coverage_low:
          description: With coverage_high, the 95% range of the coverage.
          type: number
        coverage_high:
          type: number
        below:
          description: Rows whose true value lies below their interval.
          type: integer
        above:
          type: integer
        width:
          description: The mean of upper minus lower.
          type: number
        give_or_take:
          description: The typical half-width.
          type: number
        interval_score:
          description: Width plus a charge for misses. Lower is better.
          type: number
        cost:
          description: The mean squared distance of a miss from its interval.
          type: number
        mean_signed_error:
          description: Of the true value minus the estimate.
          type: number
        mae:
          type: number
        rmse:
          type: number
        bias:
          description: '-0.1 if the estimates add up to 10% less than the true values.
            Null if those are all 0, or mostly cancel: see mean_signed_error.'
          anyOf:
          - type: number
          - type: 'null'
      required:
      - rows
      - covered
      - coverage
      - coverage_low
      - coverage_high
      - below
      - above
      - width
      - give_or_take
      - interval_score
      - cost
      - mean_signed_error
      - mae
      - rmse
      - bias
    OutcomesAnswer:
      title: OutcomesAnswer
      description: Each row is matched, unmatched or repeated.
      type: object
      properties:
        model:
          $ref: '#/components/schemas/ModelLabel'
        matched:
          description: First outcomes of rows that were served.
          type: integer
        unmatched:
          description: Nothing was served for these. A forecaster still keeps them.
          type: integer
        repeated:
          description: These had an outcome already, and count once.
          type: integer
        corrected:
          description: Those of the repeated whose new value replaced the old.
          type: integer
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
      required:
      - model
      - matched
      - unmatched
      - repeated
      - corrected
      - warnings
    Coverage:
      title: Coverage
      description: Of the bounds that were really served. With any outcome, it has
        all the keys of an evaluation too.
      type: object
      properties:
        model:
          $ref: '#/components/schemas/ModelLabel'
        served:
          description: Rows recorded, with or without an outcome.
          type: integer
        rows:
          description: Rows with an outcome.
          type: integer
          default: 0
        covered:
          type: integer
          default: 0
        coverage:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        level:
          description: The mean of the levels that were asked for.
          type: number
        lost:
          type: boolean
          default: false
        finding:
          type: string
          default: No served row has an outcome yet.
        correction:
          anyOf:
          - $ref: '#/components/schemas/AppliedCorrection'
          - type: 'null'
        period:
          type: string
        over_time:
          type: array
          items:
            $ref: '#/components/schemas/PeriodFigures'
        bundles:
          type: array
          items:
            $ref: '#/components/schemas/BundleFigures'
        clusters:
          type: array
          items:
            $ref: '#/components/schemas/PartFigures'
        by_step:
          type: array
          items:
            $ref: '#/components/schemas/PartFigures'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
          default: []
      required:
      - model
      - served
      - level
      - correction
      - period
      - over_time
      - bundles
    PeriodFigures:
      title: PeriodFigures
      description: The rows that were served in one period.
      type: object
      properties:
        rows:
          type: integer
        covered:
          description: Rows whose true value lies inside their interval.
          type: integer
        coverage:
          type: number
        coverage_low:
          description: With coverage_high, the 95% range of the coverage.
          type: number
        coverage_high:
          type: number
        below:
          description: Rows whose true value lies below their interval.
          type: integer
        above:
          type: integer
        width:
          description: The mean of upper minus lower.
          type: number
        give_or_take:
          description: The typical half-width.
          type: number
        interval_score:
          description: Width plus a charge for misses. Lower is better.
          type: number
        cost:
          description: The mean squared distance of a miss from its interval.
          type: number
        mean_signed_error:
          description: Of the true value minus the estimate.
          type: number
        mae:
          type: number
        rmse:
          type: number
        bias:
          description: '-0.1 if the estimates add up to 10% less than the true values.
            Null if those are all 0, or mostly cancel: see mean_signed_error.'
          anyOf:
          - type: number
          - type: 'null'
        start:
          type: string
        level:
          type: number
      required:
      - rows
      - covered
      - coverage
      - coverage_low
      - coverage_high
      - below
      - above
      - width
      - give_or_take
      - interval_score
      - cost
      - mean_signed_error
      - mae
      - rmse
      - bias
      - start
      - level
    BundleFigures:
      title: BundleFigures
      description: The rows that one bundle served.
      type: object
      properties:
        rows:
          type: integer
        covered:
          description: Rows whose true value lies inside their interval.
          type: integer
        coverage:
          type: number
        coverage_low:
          description: With coverage_high, the 95% range of the coverage.
          type: number
        coverage_high:
          type: number
        below:
          description: Rows whose true value lies below their interval.
          type: integer
        above:
          type: integer
        width:
          description: The mean of upper minus lower.
          type: number
        give_or_take:
          description: The typical half-width.
          type: number
        interval_score:
          description: Width plus a charge for misses. Lower is better.
          type: number
        cost:
          description: The mean squared distance of a miss from its interval.
          type: number
        mean_signed_error:
          description: Of the true value minus the estimate.
          type: number
        mae:
          type: number
        rmse:
          type: number
        bias:
          description: '-0.1 if the estimates add up to 10% less than the true values.
            Null if those are all 0, or mostly cancel: see mean_signed_error.'
          anyOf:
          - type: number
          - type: 'null'
        id:
          type: string
      required:
      - rows
      - covered
      - coverage
      - coverage_low
      - coverage_high
      - below
      - above
      - width
      - give_or_take
      - interval_score
      - cost
      - mean_signed_error
      - mae
      - rmse
      - bias
      - id
    PartFigures:
      title: PartFigures
      description: One cluster or one step, tested against its held-out coverage.
      type: object
      properties:
        rows:
          type: integer
        covered:
          description: Rows whose true value lies inside their interval.
          type: integer
        coverage:
          type: number
        coverage_low:
          description: With coverage_high, the 95% range of the coverage.
          type: number
        coverage_high:
          type: number
        below:
          description: Rows whose true value lies below their interval.
          type: integer
        above:
          type: integer
        width:
          description: The mean of upper minus lower.
          type: number
        give_or_take:
          description: The typical half-width.
          type: number
        interval_score:
          description: Width plus a charge for misses. Lower is better.
          type: number
        cost:
          description: The mean squared distance of a miss from its interval.
          type: number
        mean_signed_error:
          description: Of the true value minus the estimate.
          type: number
        mae:
          type: number
        rmse:
          type: number
        bias:
          description: '-0.1 if the estimates add up to 10% less than the true values.
            Null if those are all 0, or mostly cancel: see mean_signed_error.'
          anyOf:
          - type: number
          - type: 'null'
        cluster:
          type: integer
        step:
          type: integer
        held_out_coverage:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        p_value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        lost:
          type: boolean
          default: false
      required:
      - rows
      - covered
      - coverage
      - coverage_low
      - coverage_high
      - below
      - above
      - width
      - give_or_take
      - interval_score
      - cost
      - mean_signed_error
      - mae
      - rmse
      - bias
    Models:
      title: Models
      type: object
      properties:
        models:
          type: array
          items:
            $ref: '#/components/schemas/ModelSummary'
      required:
      - models
    ModelSummary:
      title: ModelSummary
      type: object
      properties:
        name:
          description: The stem of the bundle's file.
          type: string
        id:
          description: Changes whenever the bundle does.
          type: string
        kind:
          enum:
          - table
          - forecast
          type: string
        level:
          type: number
        default:
          description: It answers the short route of its kind.
          type: boolean
      required:
      - name
      - id
      - kind
      - level
      - default
    ModelDescription:
      title: ModelDescription
      description: Further keys depend on the model's kind, as in `giveortake inspect
        --json`.
      type: object
      properties:
        name:
          description: The stem of the bundle's file.
          type: string
        id:
          description: Changes whenever the bundle does.
          type: string
        kind:
          enum:
          - table
          - forecast
          type: string
        parent:
          description: The id that it was recalibrated from.
          anyOf:
          - type: string
          - type: 'null'
        settings:
          type: object
        evaluation:
          type: object
        example:
          description: A request that this model answers.
          type: object
      required:
      - name
      - id
      - kind
      - parent
      - settings
      - evaluation
      - example
    History:
      title: History
      type: object
      properties:
        model:
          $ref: '#/components/schemas/ModelLabel'
        times:
          type: array
        values:
          description: Null is a gap.
          type: array
          items:
            anyOf:
            - type: number
            - type: 'null'
        next_times:
          description: The times of the steps ahead.
          type: array
        plan:
          description: 'Each known driver at next_times: as stored or sent, or else
            the series'' usual value.'
          type: object
          additionalProperties:
            type: array
        planned_steps:
          description: How many of the first steps need no usual value.
          type: integer
        series:
          description: The number of series in the model, or in the rows that were
            sent.
          type: integer
        keys:
          description: The first 100 of them.
          type: array
          items:
            type: object
            additionalProperties:
              type: string
      required:
      - model
      - times
      - values
      - next_times
      - plan
      - planned_steps
      - series
      - keys
    Live:
      title: Live
      type: object
      properties:
        live:
          type: boolean
      required:
      - live
    Ready:
      title: Ready
      type: object
      properties:
        ready:
          type: boolean
      required:
      - ready
    ServerMetadata:
      title: ServerMetadata
      type: object
      properties:
        name:
          type: string
        version:
          type: string
        extensions:
          type: array
          items:
            type: string
      required:
      - name
      - version
      - extensions
    ModelMetadata:
      title: ModelMetadata
      type: object
      properties:
        name:
          description: The stem of the bundle's file.
          type: string
        versions:
          type: array
          items:
            description: Changes whenever the bundle does.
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
      - name
      - versions
      - platform
      - inputs
      - outputs
    Tensor:
      title: Tensor
      description: Its values are in data, or else follow the JSON as parameters.binary_data_size
        bytes.
      type: object
      properties:
        name:
          type: string
        datatype:
          type: string
        shape:
          type: array
          items:
            type: integer
        parameters:
          type: object
          additionalProperties:
            type: integer
        data:
          type: array
      required:
      - name
      - datatype
      - shape
    ModelReady:
      title: ModelReady
      type: object
      properties:
        name:
          description: The stem of the bundle's file.
          type: string
        ready:
          type: boolean
      required:
      - name
      - ready
    InferAnswer:
      title: InferAnswer
      type: object
      properties:
        model_name:
          description: The stem of the bundle's file.
          type: string
        model_version:
          description: Changes whenever the bundle does.
          type: string
        id:
          type: string
        parameters:
          $ref: '#/components/schemas/InferParameters'
        outputs:
          type: array
          items:
            $ref: '#/components/schemas/Tensor'
      required:
      - model_name
      - model_version
      - parameters
      - outputs
    InferParameters:
      title: InferParameters
      type: object
      properties:
        level:
          type: number
        method:
          anyOf:
          - type: string
          - type: 'null'
        warnings:
          type: string
        correction:
          type: string
      required:
      - level
      - method
      - warnings
    InvocationsAnswer:
      title: InvocationsAnswer
      type: object
      properties:
        predictions:
          description: The flat form, one object a row.
          type: array
          items:
            type: object
      required:
      - predictions
    TableEvaluationAnswer:
      title: TableEvaluationAnswer
      type: object
      properties:
        rows:
          type: integer
        covered:
          description: Rows whose true value lies inside their interval.
          type: integer
        coverage:
          type: number
        coverage_low:
          description: With coverage_high, the 95% range of the coverage.
          type: number
        coverage_high:
          type: number
        below:
          description: Rows whose true value lies below their interval.
          type: integer
        above:
          type: integer
        width:
          description: The mean of upper minus lower.
          type: number
        give_or_take:
          description: The typical half-width.
          type: number
        interval_score:
          description: Width plus a charge for misses. Lower is better.
          type: number
        cost:
          description: The mean squared distance of a miss from its interval.
          type: number
        mean_signed_error:
          description: Of the true value minus the estimate.
          type: number
        mae:
          type: number
        rmse:
          type: number
        bias:
          description: '-0.1 if the estimates add up to 10% less than the true values.
            Null if those are all 0, or mostly cancel: see mean_signed_error.'
          anyOf:
          - type: number
          - type: 'null'
        p_value:
          description: The chance of so low a coverage from a sound model.
          type: number
        bias_low:
          description: With bias_high, the 95% range of the bias.
          anyOf:
          - type: number
          - type: 'null'
        bias_high:
          anyOf:
          - type: number
          - type: 'null'
        bias_p_value:
          description: The chance of so large a bias from a sound model.
          type: number
        biased:
          description: The bias is larger than chance can explain.
          type: boolean
        undercovered:
          description: The coverage is lower than chance can explain.
          type: boolean
        lost:
          description: 'The alarm: undercovered or biased, as a whole or in any part.'
          type: boolean
        design_effect:
          description: This many rows are worth one independent row.
          type: number
        level:
          type: number
        finding:
          description: The result, in a sentence or two.
          type: string
        verdict:
          description: The finding, with the figures.
          type: string
        alarm_below:
          description: The coverage that fails; 0 if the rows are too few.
          type: number
        false_alarm_rate:
          description: The most often that a sound model is called lost.
          type: number
        calibration_rows:
          type: integer
        segments:
          description: One for each value of each `by` column.
          type: array
          items:
            $ref: '#/components/schemas/Segment'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        method:
          type: string
        methods:
          type: object
          additionalProperties:
            $ref: '#/components/schemas/Figures'
        clusters:
          type: array
          items:
            $ref: '#/components/schemas/ClusterResult'
        unfamiliar:
          description: Rows that are unlike any in training.
          type: integer
        model:
          $ref: '#/components/schemas/ModelLabel'
      required:
      - rows
      - covered
      - coverage
      - coverage_low
      - coverage_high
      - below
      - above
      - width
      - give_or_take
      - interval_score
      - cost
      - mean_signed_error
      - mae
      - rmse
      - bias
      - p_value
      - bias_low
      - bias_high
      - bias_p_value
      - biased
      - undercovered
      - lost
      - design_effect
      - level
      - finding
      - verdict
      - alarm_below
      - false_alarm_rate
      - calibration_rows
      - segments
      - warnings
      - method
      - methods
      - clusters
      - unfamiliar
      - model
    Segment:
      title: Segment
      description: The rows that share one value of a column.
      type: object
      properties:
        rows:
          type: integer
        covered:
          description: Rows whose true value lies inside their interval.
          type: integer
        coverage:
          type: number
        coverage_low:
          description: With coverage_high, the 95% range of the coverage.
          type: number
        coverage_high:
          type: number
        below:
          description: Rows whose true value lies below their interval.
          type: integer
        above:
          type: integer
        width:
          description: The mean of upper minus lower.
          type: number
        give_or_take:
          description: The typical half-width.
          type: number
        interval_score:
          description: Width plus a charge for misses. Lower is better.
          type: number
        cost:
          description: The mean squared distance of a miss from its interval.
          type: number
        mean_signed_error:
          description: Of the true value minus the estimate.
          type: number
        mae:
          type: number
        rmse:
          type: number
        bias:
          description: '-0.1 if the estimates add up to 10% less than the true values.
            Null if those are all 0, or mostly cancel: see mean_signed_error.'
          anyOf:
          - type: number
          - type: 'null'
        p_value:
          description: The chance of so low a coverage from a sound model.
          type: number
        bias_low:
          description: With bias_high, the 95% range of the bias.
          anyOf:
          - type: number
          - type: 'null'
        bias_high:
          anyOf:
          - type: number
          - type: 'null'
        bias_p_value:
          description: The chance of so large a bias from a sound model.
          type: number
        biased:
          description: The bias is larger than chance can explain.
          type: boolean
        undercovered:
          description: The coverage is lower than chance can explain.
          type: boolean
        lost:
          description: 'The alarm: undercovered or biased, as a whole or in any part.'
          type: boolean
        design_effect:
          description: This many rows are worth one independent row.
          type: number
        column:
          type: string
        value:
          description: Null for the rows where it is missing.
          anyOf:
          - type: string
          - type: 'null'
      required:
      - rows
      - covered
      - coverage
      - coverage_low
      - coverage_high
      - below
      - above
      - width
      - give_or_take
      - interval_score
      - cost
      - mean_signed_error
      - mae
      - rmse
      - bias
      - p_value
      - bias_low
      - bias_high
      - bias_p_value
      - biased
      - undercovered
      - lost
      - design_effect
      - column
      - value
    ClusterResult:
      title: ClusterResult
      description: One cluster, tested against its own coverage in training.
      type: object
      properties:
        cluster:
          type: integer
        rows:
          type: integer
        covered:
          type: integer
        coverage:
          type: number
        width:
          type: number
        held_out_coverage:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        p_value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        lost:
          type: boolean
          default: false
      required:
      - cluster
      - rows
      - covered
      - coverage
      - width
    ForecastEvaluationAnswer:
      title: ForecastEvaluationAnswer
      type: object
      properties:
        rows:
          type: integer
        covered:
          description: Rows whose true value lies inside their interval.
          type: integer
        coverage:
          type: number
        coverage_low:
          description: With coverage_high, the 95% range of the coverage.
          type: number
        coverage_high:
          type: number
        below:
          description: Rows whose true value lies below their interval.
          type: integer
        above:
          type: integer
        width:
          description: The mean of upper minus lower.
          type: number
        give_or_take:
          description: The typical half-width.
          type: number
        interval_score:
          description: Width plus a charge for misses. Lower is better.
          type: number
        cost:
          description: The mean squared distance of a miss from its interval.
          type: number
        mean_signed_error:
          description: Of the true value minus the estimate.
          type: number
        mae:
          type: number
        rmse:
          type: number
        bias:
          description: '-0.1 if the estimates add up to 10% less than the true values.
            Null if those are all 0, or mostly cancel: see mean_signed_error.'
          anyOf:
          - type: number
          - type: 'null'
        p_value:
          description: The chance of so low a coverage from a sound model.
          type: number
        bias_low:
          description: With bias_high, the 95% range of the bias.
          anyOf:
          - type: number
          - type: 'null'
        bias_high:
          anyOf:
          - type: number
          - type: 'null'
        bias_p_value:
          description: The chance of so large a bias from a sound model.
          type: number
        biased:
          description: The bias is larger than chance can explain.
          type: boolean
        undercovered:
          description: The coverage is lower than chance can explain.
          type: boolean
        lost:
          description: 'The alarm: undercovered or biased, as a whole or in any part.'
          type: boolean
        design_effect:
          description: This many rows are worth one independent row.
          type: number
        level:
          type: number
        finding:
          description: The result, in a sentence or two.
          type: string
        verdict:
          description: The finding, with the figures.
          type: string
        alarm_below:
          description: The coverage that fails; 0 if the rows are too few.
          type: number
        false_alarm_rate:
          description: The most often that a sound model is called lost.
          type: number
        calibration_rows:
          type: integer
        segments:
          description: One for each value of each `by` column.
          type: array
          items:
            $ref: '#/components/schemas/Segment'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Notice'
        series:
          type: integer
        by_step:
          type: array
          items:
            $ref: '#/components/schemas/StepResult'
        model:
          $ref: '#/components/schemas/ModelLabel'
      required:
      - rows
      - covered
      - coverage
      - coverage_low
      - coverage_high
      - below
      - above
      - width
      - give_or_take
      - interval_score
      - cost
      - mean_signed_error
      - mae
      - rmse
      - bias
      - p_value
      - bias_low
      - bias_high
      - bias_p_value
      - biased
      - undercovered
      - lost
      - design_effect
      - level
      - finding
      - verdict
      - alarm_below
      - false_alarm_rate
      - calibration_rows
      - segments
      - warnings
      - series
      - by_step
      - model
    StepResult:
      title: StepResult
      description: The forecasts of one step ahead, tested against their coverage
        in the backtest.
      type: object
      properties:
        rows:
          type: integer
        covered:
          description: Rows whose true value lies inside their interval.
          type: integer
        coverage:
          type: number
        coverage_low:
          description: With coverage_high, the 95% range of the coverage.
          type: number
        coverage_high:
          type: number
        below:
          description: Rows whose true value lies below their interval.
          type: integer
        above:
          type: integer
        width:
          description: The mean of upper minus lower.
          type: number
        give_or_take:
          description: The typical half-width.
          type: number
        interval_score:
          description: Width plus a charge for misses. Lower is better.
          type: number
        cost:
          description: The mean squared distance of a miss from its interval.
          type: number
        mean_signed_error:
          description: Of the true value minus the estimate.
          type: number
        mae:
          type: number
        rmse:
          type: number
        bias:
          description: '-0.1 if the estimates add up to 10% less than the true values.
            Null if those are all 0, or mostly cancel: see mean_signed_error.'
          anyOf:
          - type: number
          - type: 'null'
        step:
          type: integer
        naive_mae:
          description: Of repeating the last season.
          type: number
        held_out_coverage:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        p_value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        lost:
          type: boolean
          default: false
      required:
      - rows
      - covered
      - coverage
      - coverage_low
      - coverage_high
      - below
      - above
      - width
      - give_or_take
      - interval_score
      - cost
      - mean_signed_error
      - mae
      - rmse
      - bias
      - step
      - naive_mae
    Problem:
      title: Problem
      description: A problem document (RFC 9457).
      type: object
      properties:
        title:
          type: string
        status:
          type: integer
        code:
          description: Stable from release to release.
          type: string
        detail:
          description: What was found, and what to do.
          type: string
        row:
          description: An index from 0, or a text file's line from 1.
          type: integer
        column:
          type: string
        error:
          description: Under /v2, the detail again.
          type: string
        request_id:
          type: string
      required:
      - title
      - status
      - code
      - detail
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
        explain:
          type: boolean
          description: Add the why_ and width_ parts, which add up to estimate and
            width.
        sum:
          type: boolean
          description: Answer for the sum over rows or series, with its own interval.
        by:
          type: array
          maxItems: 10
          description: Columns. Answer with one sum for each of their values.
          items:
            type: string
        raw_text:
          type: boolean
          description: In CSV or TSV, do not escape text that a spreadsheet would
            run.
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
        id:
          type: string
          description: 'With a store: the key column under which each row is recorded.'
        on_error:
          type: string
          enum:
          - refuse
          - flag
          description: Whether a bad row refuses the request, or gets an error in
            place of its results.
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
        explain:
          type: boolean
          description: Add the why_ and width_ parts, which add up to estimate and
            width.
        sum:
          type: boolean
          description: Answer for the sum over rows or series, with its own interval.
        by:
          type: array
          maxItems: 10
          description: Columns. Answer with one sum for each of their values.
          items:
            type: string
        raw_text:
          type: boolean
          description: In CSV or TSV, do not escape text that a spreadsheet would
            run.
        horizon:
          type:
          - integer
          - 'null'
          description: Steps ahead, up to the trained horizon, which is the default.
        total:
          type: boolean
          description: Add an interval for the running total.
        record:
          type: boolean
          description: 'With a store: false for a what-if, which outcomes must not
            judge.'
        series:
          type:
          - array
          - 'null'
          description: 'Only these series, each by its key, as in {"sku": "A"}.'
          items:
            type: object
            additionalProperties: {}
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
        by:
          type: array
          maxItems: 10
          description: Columns whose every value is measured and tested too. They
            need not be features.
          items:
            type: string
      additionalProperties: false
    CompareRequest:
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
        candidate:
          type: string
          description: 'Required: the name of the new model, to test against this
            one.'
      additionalProperties: false
    OutcomesRequest:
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
        id:
          type: string
          description: 'For a table: the name of the key column.'
        dates:
          type: string
          enum:
          - day-first
          - month-first
          description: How these rows write dates such as 03/04/2025. The default
            is as in training.
      additionalProperties: false
    HistoryRequest:
      type: object
      properties:
        series:
          type:
          - array
          - 'null'
          description: 'Only these series, each by its key, as in {"sku": "A"}.'
          items:
            type: object
            additionalProperties: {}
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
        explain:
          type: boolean
          description: Add the why_ and width_ parts, which add up to estimate and
            width.
        sum:
          type: boolean
          description: Answer for the sum over rows or series, with its own interval.
        by:
          type: array
          maxItems: 10
          description: Columns. Answer with one sum for each of their values.
          items:
            type: string
        raw_text:
          type: boolean
          description: In CSV or TSV, do not escape text that a spreadsheet would
            run.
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
        id:
          type: string
          description: 'With a store: the key column under which each row is recorded.'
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
      additionalProperties: true
  responses:
    Refused:
      description: What went wrong.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: Needed when the server has GIVEORTAKE_API_KEY set.
