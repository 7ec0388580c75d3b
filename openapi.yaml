info:
  description: 'Says which nodes of a graph to label, trains a GNN on the labels, and serves its predictions.


    Node ids are strings; an integer in a JSON request stands for its decimal text. In a form, send a list as a
    repeated field or as one JSON array. A refused request stores nothing.'
  title: labelcover
  version: 0.1.0
security:
- bearer: []
- basic: []
- {}
paths:
  /graphs:
    post:
      operationId: create_graph
      tags:
      - Graphs
      summary: Upload a graph.
      description: With `nodes` or `features`, and no `file`, a nearest-neighbour graph is built.
      parameters:
      - in: header
        name: Prefer
        description: '`respond-async` answers 202 at once, and leaves the work to a job'
        schema:
          type: string
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GraphJson'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/GraphForm'
      responses:
        '201':
          description: Created
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Created'
        '202':
          description: Accepted
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Upload'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    get:
      operationId: list_graphs
      tags:
      - Graphs
      summary: List graphs, newest first.
      parameters:
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GraphPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}:
    get:
      operationId: get_graph
      tags:
      - Graphs
      summary: Get a graph's counts, and how it was read.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Graph'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    patch:
      operationId: grow_graph
      tags:
      - Graphs
      summary: Add nodes, edges and features as a new version, change columns, or rename the graph.
      description: 'Rows are the same only by their ids or, without any, by equal content. Labels stay, but a labelled
        node

        whose text is replaced goes to review.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Prefer
        description: '`respond-async` answers 202 at once, and leaves the work to a job'
        schema:
          type: string
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      - in: query
        name: dry_run
        description: Store nothing, and say what would happen
        schema:
          type: boolean
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GrowthJson'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/GrowthForm'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Grown'
        '202':
          description: Accepted
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Upload'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: delete_graph
      tags:
      - Graphs
      summary: Delete a graph with its labels, recommendations and runs.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/curve:
    get:
      operationId: get_curve
      tags:
      - Graphs
      summary: Get greedy coverage against k for each radius. Stored labels play no part.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: budget
        description: The most to spend, in the unit of `cost_column`
        schema:
          type: number
          minimum: 0
        required: false
      - in: query
        name: cost_column
        description: The column of the node table with each node's cost
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: importance_column
        description: The column of the node table with what each target counts for
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: r
        description: Radii, as in `1,2,3`, which is the default
        schema:
          type: array
          maxItems: 10
          items:
            type: integer
            description: A radius
            minimum: 0
            maximum: 2147483647
        required: false
        explode: true
        style: form
      - in: query
        name: k
        description: The most picks
        schema:
          type: integer
          default: 500
          minimum: 1
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Curves'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/evaluate:
    post:
      operationId: evaluate_sets
      tags:
      - Graphs
      summary: Score sets of nodes, in the order sent.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Evaluation'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Scores'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/nodes:
    get:
      operationId: list_nodes
      tags:
      - Graphs
      summary: List or search a graph's nodes, or get one with its neighbours.
      description: 'An invitation gets only the nodes that it was given and their neighbours, without the hidden
        columns.

        It cannot search.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: offset
        description: Items to skip; `next` has it filled in
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: node
        description: Only this node, with up to `limit` of its neighbours
        schema:
          type: string
        required: false
      - in: query
        name: q
        description: Only those whose id or cells have words that start with each of these, in any case. Put a phrase
          in double quotes
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: similar_to
        description: Give the others in the order of their likeness to this node
        schema:
          type: string
        required: false
      - in: query
        name: with_labels
        description: Give each one's `status` and label. An invitation gets neither
        schema:
          type: boolean
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NodePage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: erase_nodes
      tags:
      - Erasure
      summary: 'Erase items for good: their ids, cells, features, edges and votes, in every version, run and download.'
      description: Other labels, runs and promises stay. It waits for the graph's running jobs.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      - in: query
        name: node
        description: Repeat it to erase several at once
        schema:
          type: array
          items:
            type: string
            description: A node's id
        required: true
        explode: true
        style: form
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /uploads:
    get:
      operationId: list_uploads
      tags:
      - Graphs
      summary: List asynchronous uploads, newest first.
      parameters:
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      - in: query
        name: graph_id
        description: Only those of this graph
        schema:
          type: string
          maxLength: 1000
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /uploads/{id}:
    get:
      operationId: get_upload
      tags:
      - Graphs
      summary: Get an upload's progress. Once it has succeeded, its graph has the warnings.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Prefer
        description: '`wait=N` answers when it has ended, or else after N seconds'
        schema:
          type: string
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Upload'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: delete_upload
      tags:
      - Graphs
      summary: Delete an upload, and stop it. A graph that it has made stays.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /uploads/{id}/cancel:
    post:
      operationId: cancel_upload
      tags:
      - Graphs
      summary: Stop an upload. Nothing of it is stored.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Upload'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/export:
    get:
      operationId: export_graph
      tags:
      - Graphs
      summary: Download a whole project as one zip of Parquet and JSON, as of one moment.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            application/zip:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/import:
    post:
      operationId: import_graph
      tags:
      - Graphs
      summary: Make a new graph of an export, with its votes, history, runs and promises. Invite its people anew.
      parameters:
      - in: header
        name: Prefer
        description: '`respond-async` answers 202 at once, and leaves the work to a job'
        schema:
          type: string
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/ImportForm'
      responses:
        '201':
          description: Created
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Graph'
        '202':
          description: Accepted
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Upload'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /previews:
    post:
      operationId: preview_file
      tags:
      - Graphs
      summary: See how a file would be read, and which field of an upload it suits. Nothing is stored.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/PreviewForm'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Preview'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/classes:
    get:
      operationId: get_classes
      tags:
      - Classes
      summary: Get the class list. Without one, the classes are those voted for.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ClassList'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    put:
      operationId: set_classes
      tags:
      - Classes
      summary: Set the class list.
      description: A field that is left out stays as it is. Taking a class off the list keeps its votes.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ClassListInput'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ClassList'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/classes/merge:
    post:
      operationId: merge_classes
      tags:
      - Classes
      summary: Merge or rename classes.
      description: An old name stays an alias, so late votes and old exports land right. Earlier runs stay as they
        were.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Merging'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Merged'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /recommend:
    post:
      operationId: recommend
      tags:
      - Recommendations
      summary: Ask which nodes to label.
      description: The graph is a stored one, inline `edges`, or a multipart `file`. The last two store no graph.
      parameters:
      - in: header
        name: Prefer
        description: '`respond-async` answers 202 at once, and leaves the work to a job'
        schema:
          type: string
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RecommendJson'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/RecommendForm'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Recommendation'
        '202':
          description: Accepted
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Recommendation'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /recommendations:
    get:
      operationId: list_recommendations
      tags:
      - Recommendations
      summary: List recommendations, newest first.
      parameters:
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      - in: query
        name: graph_id
        description: Only those of this graph
        schema:
          type: string
          maxLength: 1000
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RecommendationPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /recommendations/{id}:
    get:
      operationId: get_recommendation
      tags:
      - Recommendations
      summary: Get a stored recommendation, or export its picks.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Prefer
        description: '`wait=N` answers when it has ended, or else after N seconds'
        schema:
          type: string
      - in: query
        name: fill_in
        description: 'For `csv`: end with an empty column `label`, so that it uploads as votes once filled in'
        schema:
          type: boolean
        required: false
      - in: query
        name: from_name
        description: 'For Label Studio: the name of the Choices tag'
        schema:
          type: string
          default: label
          maxLength: 1000
        required: false
      - in: query
        name: to_name
        description: 'For Label Studio: the name of the tag that it labels'
        schema:
          type: string
          default: text
          maxLength: 1000
        required: false
      - in: query
        name: format
        description: '`csv` as `/download` gives it, or `label-studio` for a JSON list of tasks'
        schema:
          type: string
          enum:
          - json
          - csv
          - label-studio
        required: false
      - in: query
        name: score
        description: 'For Label Studio: the `confidence` (the default), or the picks'' `order`'
        schema:
          type: string
          enum:
          - confidence
          - order
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                anyOf:
                - $ref: '#/components/schemas/Recommendation'
                - type: array
                  items:
                    $ref: '#/components/schemas/Task'
            text/csv:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: delete_recommendation
      tags:
      - Recommendations
      summary: Delete a recommendation. If it was an audit, its picks' labels are no longer held out.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /recommendations/{id}/download:
    get:
      operationId: download_picks
      tags:
      - Recommendations
      summary: Download a recommendation's picks as CSV.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Prefer
        description: '`wait=N` answers when it has ended, or else after N seconds'
        schema:
          type: string
      - in: query
        name: fill_in
        description: 'For `csv`: end with an empty column `label`, so that it uploads as votes once filled in'
        schema:
          type: boolean
        required: false
      responses:
        '200':
          description: OK
          content:
            text/csv:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /recommendations/{id}/layout:
    get:
      operationId: get_layout
      tags:
      - Recommendations
      summary: Get a drawing of the graph with the picks and their balls. Of a large graph it is a sample.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Layout'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /recommendations/{id}/cancel:
    post:
      operationId: cancel_recommendation
      tags:
      - Recommendations
      summary: Stop an asynchronous recommendation.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Recommendation'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /recommendations/{id}/reservation:
    delete:
      operationId: release_reservation
      tags:
      - Recommendations
      summary: Free a recommendation's reserved picks.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/labels:
    post:
      operationId: add_votes
      tags:
      - Labels
      summary: Send votes.
      description: A person's new vote on a node replaces their earlier one, so this is safe to repeat.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      - in: query
        name: partial
        description: Store the good rows even if there are bad ones
        schema:
          type: boolean
        required: false
      - in: query
        name: dry_run
        description: Store nothing, and say what would happen
        schema:
          type: boolean
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/VotesJson'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/VotesForm'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Stored'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: retract_votes
      tags:
      - Labels
      summary: Retract the votes on a node, of a person, for a class, or those that match several of these.
      description: 'With `node` and `annotator` it is an undo: if the queue gave them the node, they hold it again.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: node
        description: The votes on this node
        schema:
          type: string
        required: false
      - in: query
        name: annotator
        description: The votes of this person
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: label
        description: The votes for this class
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: final
        description: Only rulings, or only the others
        schema:
          type: boolean
        required: false
      - in: query
        name: tab
        description: As sent to `next`. An answer from another tab then stays
        schema:
          type: string
          maxLength: 100
        required: false
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    get:
      operationId: list_labels
      tags:
      - Labels
      summary: List the nodes that have votes or guesses, and what those add up to.
      description: An invitation gets its own votes, as if they were the only ones.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: node
        description: Only this node
        schema:
          type: string
        required: false
      - in: query
        name: status
        description: Only those with this status
        schema:
          type: string
          enum:
          - labelled
          - conflict
          - skipped
          - unlabelable
          - guessed
        required: false
      - in: query
        name: label
        description: Only those of this class
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: annotator
        description: Only those that this person has voted on
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      - in: query
        name: with_data
        description: Give each one's row of the node table
        schema:
          type: boolean
        required: false
      - in: query
        name: format
        description: '`csv` gives all their votes in one file, as `/download` does'
        schema:
          type: string
          enum:
          - json
          - csv
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LabelPage'
            text/csv:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/labels/download:
    get:
      operationId: download_votes
      tags:
      - Labels
      summary: Download the votes as CSV, which can be uploaded again.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: node
        description: Only this node
        schema:
          type: string
        required: false
      - in: query
        name: status
        description: Only those with this status
        schema:
          type: string
          enum:
          - labelled
          - conflict
          - skipped
          - unlabelable
          - guessed
        required: false
      - in: query
        name: label
        description: Only those of this class
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: annotator
        description: Only those that this person has voted on
        schema:
          type: string
          maxLength: 1000
        required: false
      responses:
        '200':
          description: OK
          content:
            text/csv:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/labels/history:
    get:
      operationId: list_history
      tags:
      - Labels
      summary: List every vote, correction, retraction and merge, oldest first.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: node
        description: Only this node's
        schema:
          type: string
        required: false
      - in: query
        name: annotator
        description: Only this person's
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: integer
          minimum: 0
          maximum: 9223372036854775807
        required: false
      - in: query
        name: format
        description: '`csv` gives all in one file, as `/download` does'
        schema:
          type: string
          enum:
          - json
          - csv
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VoteEventPage'
            text/csv:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/labels/history/download:
    get:
      operationId: download_history
      tags:
      - Labels
      summary: Download the history of the votes as CSV.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: node
        description: Only this node's
        schema:
          type: string
        required: false
      - in: query
        name: annotator
        description: Only this person's
        schema:
          type: string
          maxLength: 1000
        required: false
      responses:
        '200':
          description: OK
          content:
            text/csv:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/events:
    get:
      operationId: get_events
      tags:
      - Labels
      summary: 'Get what has happened since a cursor, in order: votes, labels, runs, the finish, versions and erasures.'
      description: A reader who always sends the last cursor misses no event, and gets none twice.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: after
        description: The `cursor` of the last answer, or of the last event that you have handled
        schema:
          type: integer
          minimum: 0
          maximum: 9223372036854775807
        required: false
      - in: query
        name: wait
        description: Seconds to wait while there is no event
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: limit
        description: The most events to give
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Events'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/next:
    post:
      operationId: next_items
      tags:
      - Team
      summary: Get an annotator's next items.
      description: 'They are that person''s until they vote, skip, or stop work for as long as the lease. Asking
        again gives

        the same ones.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Asking'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/QueueItems'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/queue:
    get:
      operationId: get_queue
      tags:
      - Team
      summary: Get what `next` serves, and who holds what.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    put:
      operationId: set_queue
      tags:
      - Team
      summary: Set what `next` serves.
      description: Open audits and conflicts always come first. A field that is left out stays as it is.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/QueueInput'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Queue'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/leases:
    delete:
      operationId: free_leases
      tags:
      - Team
      summary: Give held items back to the queue, as when someone stops work. Votes on them are still taken.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: annotator
        description: Only this person's. An invitation says it itself
        schema:
          type: string
          maxLength: 200
        required: false
      - in: query
        name: tab
        description: Only those of this window
        schema:
          type: string
          maxLength: 100
        required: false
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/annotators:
    get:
      operationId: list_annotators
      tags:
      - Team
      summary: Get how well each person agrees with the others, and how often each model is right.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Annotators'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/invitations:
    post:
      operationId: invite
      tags:
      - Team
      summary: Invite an annotator.
      description: 'The token allows only that person''s `next` and own ordinary votes, and reading this graph''s
        classes and

        the nodes that they were given. A name has one invitation at a time. Only the token''s hash is stored, so

        the answer to a repeated `Idempotency-Key` has a null `token`.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Inviting'
      responses:
        '201':
          description: Created
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewInvitation'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    get:
      operationId: list_invitations
      tags:
      - Team
      summary: List a graph's invitations, newest first.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InvitationPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /invitations/{id}:
    get:
      operationId: get_invitation
      tags:
      - Team
      summary: Get an invitation, without its token.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Invitation'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: revoke_invitation
      tags:
      - Team
      summary: Revoke an invitation. Its votes stay.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /me:
    get:
      operationId: get_me
      tags:
      - Team
      summary: 'Say whose key this is: a workspace''s, or an annotator''s of one graph.'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Me'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/answers:
    get:
      operationId: list_answers
      tags:
      - Team
      summary: List one person's own votes and skips, the latest first. To correct one, send another vote.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: offset
        description: Items to skip; `next` has it filled in
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: annotator
        description: Whose answers. An invitation says it itself
        schema:
          type: string
          maxLength: 200
        required: false
      - in: query
        name: status
        description: Only those with this status
        schema:
          type: string
          enum:
          - labelled
          - skipped
          - unlabelable
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AnswerPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /train:
    post:
      operationId: train
      tags:
      - Training
      summary: Train a GNN on a graph's labels.
      parameters:
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Training'
      responses:
        '202':
          description: Accepted
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Run'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs:
    get:
      operationId: list_runs
      tags:
      - Training
      summary: List runs, newest first.
      parameters:
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      - in: query
        name: graph_id
        description: Only those of this graph
        schema:
          type: string
          maxLength: 1000
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RunSummaryPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs/{id}:
    get:
      operationId: get_run
      tags:
      - Training
      summary: Get a run's state, settings, labels and metrics.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Prefer
        description: '`wait=N` answers when it has ended, or else after N seconds'
        schema:
          type: string
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Run'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: delete_run
      tags:
      - Training
      summary: Delete a run with its weights and predictions.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs/{id}/summary:
    get:
      operationId: get_run_summary
      tags:
      - Training
      summary: Get a run without its labels and losses, which can be long. Wait on this while it trains.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Prefer
        description: '`wait=N` answers when it has ended, or else after N seconds'
        schema:
          type: string
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RunSummary'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs/{id}/cancel:
    post:
      operationId: cancel_run
      tags:
      - Training
      summary: Stop a run.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Run'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs/{id}/predictions:
    get:
      operationId: list_predictions
      tags:
      - Training
      summary: List a run's prediction for each node.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: label
        description: Only those of this class
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: min_confidence
        description: Only those at least this sure
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: max_confidence
        description: Only those at most this sure
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: order
        description: By id (the default), as uploaded, the least sure first, or the surest first
        schema:
          type: string
          enum:
          - node
          - upload
          - confidence
          - -confidence
        required: false
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: offset
        description: Items to skip; `next` has it filled in
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: node
        description: Only this node, with the labels that influence it most
        schema:
          type: string
        required: false
      - in: query
        name: format
        description: '`csv` gives all in one file, as `/download` does'
        schema:
          type: string
          enum:
          - json
          - csv
        required: false
      - in: query
        name: with_data
        description: Give each one's row of the node table
        schema:
          type: boolean
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PredictionPage'
            text/csv:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs/{id}/predictions/download:
    get:
      operationId: download_predictions
      tags:
      - Training
      summary: Download a run's predictions as CSV.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: label
        description: Only those of this class
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: min_confidence
        description: Only those at least this sure
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: max_confidence
        description: Only those at most this sure
        schema:
          type: number
          minimum: 0
          maximum: 1
        required: false
      - in: query
        name: order
        description: By id (the default), as uploaded, the least sure first, or the surest first
        schema:
          type: string
          enum:
          - node
          - upload
          - confidence
          - -confidence
        required: false
      responses:
        '200':
          description: OK
          content:
            text/csv:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs/{id}/predict:
    post:
      operationId: predict
      tags:
      - Training
      summary: Predict items that the graph does not have, in the order sent. Nothing is stored.
      description: Without `neighbours`, an item is linked to the nodes that are most like it.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewItems'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewPredictions'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs/{id}/report:
    get:
      operationId: get_report
      tags:
      - Training
      summary: Get the locality report, as data and as plots.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: plot
        description: Give this plot alone, as an SVG image
        schema:
          type: string
          enum:
          - by_hops
          - distances
          - loss
          - training
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Report'
            image/svg+xml:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs/{id}/report/download:
    get:
      operationId: download_plot
      tags:
      - Training
      summary: Download one plot of the locality report as SVG.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: plot
        description: The plot
        schema:
          type: string
          enum:
          - by_hops
          - distances
          - loss
          - training
        required: true
      responses:
        '200':
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            image/svg+xml:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /runs/{id}/model:
    get:
      operationId: get_model
      tags:
      - Training
      summary: 'Download a run''s model: its network''s weights, or a bundle with all that `labelcover.load` needs.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: format
        description: '`safetensors`, the default, or a `bundle`'
        schema:
          type: string
          enum:
          - safetensors
          - bundle
        required: false
      responses:
        '200':
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            application/zip:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /scorings:
    post:
      operationId: create_scoring
      tags:
      - Scorings
      summary: Have all workers predict the rows of a table of any length. The rows join no graph.
      parameters:
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/ScoringForm'
      responses:
        '202':
          description: Accepted
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Scoring'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    get:
      operationId: list_scorings
      tags:
      - Scorings
      summary: List scorings, newest first.
      parameters:
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      - in: query
        name: graph_id
        description: Only those of this graph
        schema:
          type: string
          maxLength: 1000
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScoringPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /scorings/{id}:
    get:
      operationId: get_scoring
      tags:
      - Scorings
      summary: Get a scoring's progress.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Prefer
        description: '`wait=N` answers when it has ended, or else after N seconds'
        schema:
          type: string
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Scoring'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: delete_scoring
      tags:
      - Scorings
      summary: Delete a scoring with its result, and stop it.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /scorings/{id}/result:
    get:
      operationId: download_scoring
      tags:
      - Scorings
      summary: Download each row's `node`, its `label` or `labels`, and its `confidence`, in the table's order.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /scorings/{id}/cancel:
    post:
      operationId: cancel_scoring
      tags:
      - Scorings
      summary: Stop a scoring.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Scoring'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /llm-runs:
    post:
      operationId: create_llm_run
      tags:
      - Language models
      summary: Ask a language model about a graph's nodes, and store its answers as guesses.
      description: 'This sends the nodes'' visible columns to the server that the operator has set under that name.
        Nodes that

        the model has answered before are left out.'
      parameters:
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AskingModel'
      responses:
        '202':
          description: Accepted
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LlmRun'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LlmRun'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    get:
      operationId: list_llm_runs
      tags:
      - Language models
      summary: List the runs of language models, newest first.
      parameters:
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      - in: query
        name: graph_id
        description: Only those of this graph
        schema:
          type: string
          maxLength: 1000
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LlmRunPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /llm-runs/{id}:
    get:
      operationId: get_llm_run
      tags:
      - Language models
      summary: Get how far a language model's run has come, and the tokens that it has used.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Prefer
        description: '`wait=N` answers when it has ended, or else after N seconds'
        schema:
          type: string
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LlmRun'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: delete_llm_run
      tags:
      - Language models
      summary: Delete a language model's run, and stop it. Its guesses stay until they are retracted.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /llm-runs/{id}/cancel:
    post:
      operationId: cancel_llm_run
      tags:
      - Language models
      summary: Stop asking. The guesses so far stay.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LlmRun'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/finish:
    put:
      operationId: set_finish
      tags:
      - Finishing
      summary: Say how many errors the data set may have.
      description: 'The service then picks, trains, checks and stops by itself, and `next` serves what that needs.
        A field

        that is left out takes its default. The labels and the evidence so far count towards any new target.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GoalInput'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Finish'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    get:
      operationId: get_finish
      tags:
      - Finishing
      summary: Get a finish's state, the labels that it still needs, and once it is done, its promise.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Finish'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: delete_finish
      tags:
      - Finishing
      summary: Stop finishing, and give the queue back to its strategy. A later PUT goes on from the same evidence.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /acceptances:
    post:
      operationId: create_acceptance
      tags:
      - Finishing
      summary: Start to accept a run's surest predictions, with a guarantee on their errors.
      description: It draws an audit, which the graph's queue serves first, and decides once people have labelled
        that.
      parameters:
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Accepting'
      responses:
        '201':
          description: Created
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acceptance'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acceptance'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    get:
      operationId: list_acceptances
      tags:
      - Finishing
      summary: List acceptances, newest first.
      parameters:
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      - in: query
        name: graph_id
        description: Only those of this graph
        schema:
          type: string
          maxLength: 1000
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AcceptancePage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /acceptances/{id}:
    get:
      operationId: get_acceptance
      tags:
      - Finishing
      summary: Get an acceptance's state, and once it is decided, its promise.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Acceptance'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: delete_acceptance
      tags:
      - Finishing
      summary: Delete an acceptance. Its audit's labels stay.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/dataset:
    get:
      operationId: get_dataset
      tags:
      - Finishing
      summary: Get every node with its best label, in the order of the upload. A person's label always wins.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: acceptance
        description: Mark what this acceptance has accepted. By default a finish that is done, or the latest acceptance
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: run
        description: Whose predictions to give. By default the finish's or the acceptance's, or the latest
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: offset
        description: Items to skip; `next` has it filled in
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      - in: query
        name: node
        description: Only this node. Repeat it for several
        schema:
          type: array
          items:
            type: string
            description: A node's id
        required: false
        explode: true
        style: form
      - in: query
        name: format
        description: All but `json` give the whole in one file, as `/download` does
        schema:
          type: string
          enum:
          - json
          - csv
          - jsonl
          - parquet
          - xlsx
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DatasetRowPage'
            text/csv:
              schema:
                type: string
            application/jsonl:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/dataset/download:
    get:
      operationId: download_dataset
      tags:
      - Finishing
      summary: Download every node with its best label.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: acceptance
        description: Mark what this acceptance has accepted. By default a finish that is done, or the latest acceptance
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: run
        description: Whose predictions to give. By default the finish's or the acceptance's, or the latest
        schema:
          type: string
          maxLength: 1000
        required: false
      - in: query
        name: format
        description: The kind of file (default `csv`)
        schema:
          type: string
          enum:
          - csv
          - jsonl
          - parquet
          - xlsx
        required: false
      responses:
        '200':
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            text/csv:
              schema:
                type: string
            application/jsonl:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/progress:
    get:
      operationId: get_progress
      tags:
      - Finishing
      summary: Get how far the labelling has come, and advice on whether to go on.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Progress'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/finish/errors:
    get:
      operationId: list_finish_errors
      tags:
      - Finishing
      summary: List the checks of a finish's present try on which the prediction was wrong, the latest first.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: offset
        description: Items to skip; `next` has it filled in
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FailedChecks'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /acceptances/{id}/errors:
    get:
      operationId: list_acceptance_errors
      tags:
      - Finishing
      summary: List the audit's nodes that count against the run. There are none until the acceptance is decided.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: offset
        description: Items to skip; `next` has it filled in
        schema:
          type: integer
          minimum: 0
          maximum: 2147483647
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FailedChecks'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/annotators/{name}:
    delete:
      operationId: erase_annotator
      tags:
      - Erasure
      summary: Replace an annotator's name by a pseudonym everywhere in a graph, and revoke their invitation.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: path
        name: name
        schema:
          type: string
        required: true
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      - in: query
        name: votes
        description: Erase their votes too, and the history of those
        schema:
          type: boolean
        required: false
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /batches:
    post:
      operationId: create_batch
      tags:
      - Batches
      summary: Store many graphs, and recommend for each. A broken file fails alone.
      parameters:
      - in: header
        name: Idempotency-Key
        description: Any unique text. The same request sent again with it gets the first answer, for 7 days
        schema:
          type: string
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/BatchForm'
      responses:
        '202':
          description: Accepted
          headers:
            Location:
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    get:
      operationId: list_batches
      tags:
      - Batches
      summary: List batches, newest first.
      parameters:
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /batches/{id}:
    get:
      operationId: get_batch
      tags:
      - Batches
      summary: Get a batch's state. It has succeeded once every item has ended, unless they all failed.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: header
        name: Prefer
        description: '`wait=N` answers when it has ended, or else after N seconds'
        schema:
          type: string
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
    delete:
      operationId: delete_batch
      tags:
      - Batches
      summary: Delete a batch. The graphs that it has stored stay.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '204':
          description: No Content
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /batches/{id}/items:
    get:
      operationId: list_items
      tags:
      - Batches
      summary: List a batch's items, in the order sent.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: limit
        description: Items on a page
        schema:
          type: integer
          default: 1000
          minimum: 1
          maximum: 10000
        required: false
      - in: query
        name: after
        description: Where the page starts; `next` has it filled in
        schema:
          type: string
        required: false
      - in: query
        name: status
        description: Only those with this status
        schema:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        required: false
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ItemPage'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /batches/{id}/results:
    get:
      operationId: get_results
      tags:
      - Batches
      summary: Download the picks of every item that has succeeded so far, as one CSV.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            text/csv:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /batches/{id}/cancel:
    post:
      operationId: cancel_batch
      tags:
      - Batches
      summary: Stop the items that have not ended.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/label-studio/config:
    get:
      operationId: label_studio_config
      tags:
      - Label Studio
      summary: Get a labelling config for Label Studio, made from the class list.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: from_name
        description: 'For Label Studio: the name of the Choices tag'
        schema:
          type: string
          default: label
          maxLength: 1000
        required: false
      - in: query
        name: to_name
        description: 'For Label Studio: the name of the tag that it labels'
        schema:
          type: string
          default: text
          maxLength: 1000
        required: false
      responses:
        '200':
          description: OK
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            application/xml:
              schema:
                type: string
                format: binary
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/label-studio/health:
    get:
      operationId: label_studio_health
      tags:
      - Label Studio
      summary: Tell Label Studio that the backend is up.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Up'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/label-studio/setup:
    post:
      operationId: label_studio_setup
      tags:
      - Label Studio
      summary: 'Name the model that will predict: the graph''s latest run.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Setup'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelVersion'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/label-studio/predict:
    post:
      operationId: label_studio_predict
      tags:
      - Label Studio
      summary: Predict tasks from the graph's latest run. Audit picks get no prediction.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Tasks'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Guesses'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /graphs/{id}/label-studio/webhook:
    post:
      operationId: label_studio_webhook
      tags:
      - Label Studio
      summary: Store an annotation as a vote before answering, retract a deleted one, or queue a run.
      parameters:
      - in: path
        name: id
        schema:
          type: string
        required: true
      - in: query
        name: label_column
        description: The name of the tag that has the class, where the config has several
        schema:
          type: string
          maxLength: 1000
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Event'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Handled'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
  /codes:
    get:
      operationId: get_codes
      tags:
      - Service
      summary: List the codes of all problems and warnings. A code keeps its meaning, but its sentence may change.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Catalogue'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
      security: []
  /methods:
    get:
      operationId: get_methods
      tags:
      - Service
      summary: List the strategies, the models and the encoders, each default first, and the language models.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Methods'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
      security: []
  /health:
    get:
      operationId: get_health
      tags:
      - Service
      summary: Say that the process answers.
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
      security: []
  /ready:
    get:
      operationId: get_ready
      tags:
      - Service
      summary: 'Say whether requests can be served: the kernels are loaded, and the database and blob store work.'
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ready'
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
      security: []
  /metrics:
    get:
      operationId: get_metrics
      tags:
      - Service
      summary: 'Get metrics for Prometheus: requests to all of this machine''s processes, and jobs on all machines.'
      responses:
        '200':
          description: OK
          content:
            text/plain:
              schema:
                type: string
        4XX:
          $ref: '#/components/responses/Problem'
        '503':
          $ref: '#/components/responses/Problem'
openapi: 3.1.0
components:
  schemas:
    RejectedRow:
      type: object
      properties:
        code:
          type: string
          description: Stable, unlike the sentence
        values:
          type: object
          description: What the sentence was made of. Long lists and texts are cut short
          additionalProperties: {}
        place:
          type: string
        reason:
          type: string
      required:
      - code
      - place
      - reason
      - values
      additionalProperties: false
    Problem:
      type: object
      properties:
        code:
          type: string
          description: Stable, unlike the sentence
        values:
          type: object
          description: What the sentence was made of. Long lists and texts are cut short
          additionalProperties: {}
        type:
          type: string
        title:
          type: string
        status:
          type: integer
        detail:
          type: string
          description: The cause, the place and the remedy
        request_id:
          type: string
          description: Finds the request in the service's log
        rejected:
          type: array
          description: Each bad row of an upload of labels
          items:
            $ref: '#/components/schemas/RejectedRow'
      required:
      - code
      - detail
      - status
      - title
      - type
      - values
      additionalProperties: false
    ColumnChange:
      type: object
      properties:
        name:
          type: string
          description: The column
          maxLength: 1000
        type:
          type:
          - string
          - 'null'
          enum:
          - text
          - category
          - number
          - boolean
          - date
          - null
          description: A type that all its cells have
        role:
          type:
          - string
          - 'null'
          enum:
          - id
          - text
          - feature
          - label
          - null
          description: '`text`, `feature`, `label`, or null for a column that is only shown'
        hidden:
          type:
          - boolean
          - 'null'
          description: Never show it to an invitation. A column that becomes a `label` is hidden by default
      required:
      - name
      additionalProperties: false
    GraphJson:
      type: object
      properties:
        two_mode:
          type:
          - boolean
          - 'null'
          description: The two ends of an edge are different kinds of node, and each id gets its kind as a prefix.
            By default, only where a file declares that and its sides share ids
        weight_column:
          type:
          - string
          - 'null'
          description: The column or attribute with each edge's weight. With any name, a matrix's entries are the
            weights, as is a third item after each pair of ids in JSON
          maxLength: 1000
        directed:
          type:
          - boolean
          - 'null'
          description: Whether to keep the edges' direction. By default it is kept, unless the file declares none,
            lists every edge both ways, or always has the lower id first
        partial_features:
          type:
          - boolean
          - 'null'
          description: Nodes without a row of features, or without a text, take their neighbours'
        edges:
          description: Pairs of node ids. A pair may be followed by an object with the edge's other columns, or
            in a weighted graph by its weight
          type:
          - array
          - 'null'
          items:
            type: array
            items:
              type:
              - string
              - integer
              - number
              - object
            minItems: 2
            maxItems: 3
        nodes:
          description: Further nodes, such as those without edges
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        name:
          type:
          - string
          - 'null'
          description: A name for people
          maxLength: 1000
        label_column:
          type:
          - string
          - 'null'
          description: A column whose cells are stored as votes. It is hidden, is never a feature, and is remembered
          maxLength: 1000
        annotator:
          type:
          - string
          - 'null'
          description: Whose votes those are (default `anonymous`)
          maxLength: 200
        vote_source:
          type:
          - string
          - 'null'
          enum:
          - person
          - model
          - null
          description: With `model`, they are guesses. Without `file`, `source` says the same
        no_label:
          type:
          - string
          - 'null'
          description: Cells that stand for no label, between commas, as in `-1,?`
          maxLength: 1000
        verbatim:
          type:
          - boolean
          - 'null'
          description: Store each cell as it is written, even one that looks like a placeholder or a list
        hidden_columns:
          type:
          - array
          - 'null'
          description: Columns never to show to an invitation, beside those named like labels or hidden before
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
        columns:
          type:
          - array
          - 'null'
          description: Changes to the graph's columns. A column or a field that is left out stays as it is
          items:
            $ref: '#/components/schemas/ColumnChange'
      additionalProperties: false
    GraphForm:
      type: object
      properties:
        file:
          description: The graph
          type:
          - string
          - 'null'
          format: binary
        nodes:
          description: A table with an id column, and other columns to show annotators and to learn from
          type:
          - string
          - 'null'
          format: binary
        features:
          description: '`.npy` or sparse `.npz` in the row order of `nodes`, or a table with an id column'
          type:
          - string
          - 'null'
          format: binary
        header:
          type:
          - boolean
          - 'null'
          description: Whether the table's first row names its columns
        delimiter:
          type:
          - string
          - 'null'
          description: What separates a text table's cells
          maxLength: 1000
        encoding:
          type:
          - string
          - 'null'
          description: The text's encoding, such as cp1252
          maxLength: 1000
        format:
          type:
          - string
          - 'null'
          enum:
          - csv
          - tsv
          - edgelist
          - parquet
          - xlsx
          - graphml
          - gexf
          - gml
          - pajek
          - mtx
          - json
          - npy
          - npz
          - adjlist
          - dl
          - null
          description: The graph file's format, where it is not detected
        source:
          type:
          - string
          - 'null'
          description: The column of each edge's one end, by name or by number from 1
          maxLength: 1000
        target:
          type:
          - string
          - 'null'
          description: The column of each edge's other end
          maxLength: 1000
        sheet:
          type:
          - string
          - 'null'
          description: The workbook's sheet
          maxLength: 1000
        two_mode:
          type:
          - boolean
          - 'null'
          description: The two ends of an edge are different kinds of node, and each id gets its kind as a prefix.
            By default, only where a file declares that and its sides share ids
        weight_column:
          type:
          - string
          - 'null'
          description: The column or attribute with each edge's weight. With any name, a matrix's entries are the
            weights, as is a third item after each pair of ids in JSON
          maxLength: 1000
        directed:
          type:
          - boolean
          - 'null'
          description: Whether to keep the edges' direction. By default it is kept, unless the file declares none,
            lists every edge both ways, or always has the lower id first
        partial_features:
          type:
          - boolean
          - 'null'
          description: Nodes without a row of features, or without a text, take their neighbours'
        id_column:
          type:
          - string
          - 'null'
          description: The id column of `nodes` and `features`. `none` numbers the rows
          maxLength: 1000
        text_column:
          type:
          - string
          - 'null'
          description: 'A column of `nodes` to make features of: by `encoder`, or else by TF-IDF'
          maxLength: 1000
        feature_columns:
          type:
          - array
          - 'null'
          description: 'The columns of `nodes` to learn from: numbers, categories, dates and texts. `all` is every
            usable one, which is the default with neither `features` nor `text_column`. `none` is none'
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
        encoder:
          type:
          - string
          - 'null'
          description: 'A sentence encoder: `default`, `multilingual`, or another in LABELCOVER_ENCODERS'
          maxLength: 1000
        neighbours:
          type:
          - integer
          - 'null'
          description: Without `file`, how many nearest neighbours to link each node to (default 10, or 5 with `encoder`)
          minimum: 1
          maximum: 1000
        keep_columns:
          type:
          - string
          - 'null'
          description: Columns of `features` to learn from though they may be the answers, between commas
          maxLength: 1000
        name:
          type:
          - string
          - 'null'
          description: A name for people; by default, the file's
          maxLength: 1000
        label_column:
          type:
          - string
          - 'null'
          description: A column whose cells are stored as votes. It is hidden, is never a feature, and is remembered
          maxLength: 1000
        annotator:
          type:
          - string
          - 'null'
          description: Whose votes those are (default `anonymous`)
          maxLength: 200
        vote_source:
          type:
          - string
          - 'null'
          enum:
          - person
          - model
          - null
          description: With `model`, they are guesses. Without `file`, `source` says the same
        no_label:
          type:
          - string
          - 'null'
          description: Cells that stand for no label, between commas, as in `-1,?`
          maxLength: 1000
        verbatim:
          type:
          - boolean
          - 'null'
          description: Store each cell as it is written, even one that looks like a placeholder or a list
        hidden_columns:
          type:
          - array
          - 'null'
          description: Columns never to show to an invitation, beside those named like labels or hidden before
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
      additionalProperties: false
    Code:
      type: object
      properties:
        code:
          type: string
          description: Stable, unlike the sentence
        values:
          type: object
          description: What the sentence was made of. Long lists and texts are cut short
          additionalProperties: {}
      required:
      - code
      - values
      additionalProperties: false
    Column:
      type: object
      properties:
        name:
          type: string
        type:
          type: string
          enum:
          - text
          - category
          - number
          - boolean
          - date
        role:
          type:
          - string
          - 'null'
          description: Null if it is only shown
          enum:
          - id
          - text
          - feature
          - label
          - null
        hidden:
          type: boolean
          description: Whether invitations are never shown it
      required:
      - hidden
      - name
      - role
      - type
      additionalProperties: false
    VoteCounts:
      type: object
      properties:
        added:
          type: integer
        changed:
          type: integer
        unchanged:
          type: integer
      required:
      - added
      - changed
      - unchanged
      additionalProperties: false
    Created:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        id:
          type: string
        name:
          type: string
        version:
          type: integer
        nodes:
          type: integer
        edges:
          type: integer
        components:
          type: integer
        isolated:
          type: integer
        features:
          type: integer
          description: The width of the features, or 0
        columns:
          type: array
          description: Those of its nodes
          items:
            $ref: '#/components/schemas/Column'
        read_as:
          type: object
          description: What was assumed in reading it, and what was dropped
          additionalProperties: {}
        created_at:
          type: string
          format: date-time
        votes:
          description: Those of `label_column`
          $ref: '#/components/schemas/VoteCounts'
      required:
      - columns
      - components
      - created_at
      - edges
      - features
      - id
      - isolated
      - name
      - nodes
      - read_as
      - version
      - warning_codes
      - warnings
      additionalProperties: false
    Upload:
      type: object
      properties:
        added:
          type: integer
          description: New nodes
        replaced:
          type: integer
          description: Known nodes that get other cells or features
        unchanged:
          type: integer
          description: Known nodes that were sent as they are
        votes:
          description: Those of the label column
          $ref: '#/components/schemas/VoteCounts'
        id:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: From 0 to 1
        error:
          type:
          - string
          - 'null'
          description: Why it failed, or what it is waiting out
        error_code:
          description: The code and the values of `error`
          anyOf:
          - $ref: '#/components/schemas/Code'
          - type: 'null'
        created_at:
          type: string
          format: date-time
        name:
          type:
          - string
          - 'null'
        graph_id:
          type:
          - string
          - 'null'
          description: The graph that it adds to, or has made
        dry_run:
          type: boolean
      required:
      - created_at
      - dry_run
      - error
      - error_code
      - graph_id
      - id
      - name
      - progress
      - status
      additionalProperties: false
    ListedGraph:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        id:
          type: string
        name:
          type: string
        version:
          type: integer
        nodes:
          type: integer
        edges:
          type: integer
        components:
          type: integer
        isolated:
          type: integer
        features:
          type: integer
          description: The width of the features, or 0
        columns:
          type: array
          description: Those of its nodes
          items:
            $ref: '#/components/schemas/Column'
        read_as:
          type: object
          description: What was assumed in reading it, and what was dropped
          additionalProperties: {}
        created_at:
          type: string
          format: date-time
        labelled:
          type: integer
          description: The nodes that people have given a label
      required:
      - columns
      - components
      - created_at
      - edges
      - features
      - id
      - isolated
      - labelled
      - name
      - nodes
      - read_as
      - version
      - warning_codes
      - warnings
      additionalProperties: false
    GraphPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/ListedGraph'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    Graph:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        id:
          type: string
        name:
          type: string
        version:
          type: integer
        nodes:
          type: integer
        edges:
          type: integer
        components:
          type: integer
        isolated:
          type: integer
        features:
          type: integer
          description: The width of the features, or 0
        columns:
          type: array
          description: Those of its nodes
          items:
            $ref: '#/components/schemas/Column'
        read_as:
          type: object
          description: What was assumed in reading it, and what was dropped
          additionalProperties: {}
        created_at:
          type: string
          format: date-time
      required:
      - columns
      - components
      - created_at
      - edges
      - features
      - id
      - isolated
      - name
      - nodes
      - read_as
      - version
      - warning_codes
      - warnings
      additionalProperties: false
    GrowthJson:
      type: object
      properties:
        dry_run:
          type:
          - boolean
          - 'null'
          description: Store nothing, and say what would happen
        two_mode:
          type:
          - boolean
          - 'null'
          description: The two ends of an edge are different kinds of node, and each id gets its kind as a prefix.
            By default, only where a file declares that and its sides share ids
        weight_column:
          type:
          - string
          - 'null'
          description: The column or attribute with each edge's weight. With any name, a matrix's entries are the
            weights, as is a third item after each pair of ids in JSON
          maxLength: 1000
        directed:
          type:
          - boolean
          - 'null'
          description: Whether to keep the edges' direction. By default it is kept, unless the file declares none,
            lists every edge both ways, or always has the lower id first
        partial_features:
          type:
          - boolean
          - 'null'
          description: Nodes without a row of features, or without a text, take their neighbours'
        edges:
          description: Pairs of node ids. A pair may be followed by an object with the edge's other columns, or
            in a weighted graph by its weight
          type:
          - array
          - 'null'
          items:
            type: array
            items:
              type:
              - string
              - integer
              - number
              - object
            minItems: 2
            maxItems: 3
        nodes:
          description: Further nodes, such as those without edges
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        name:
          type:
          - string
          - 'null'
          description: A name for people
          maxLength: 1000
        label_column:
          type:
          - string
          - 'null'
          description: A column whose cells are stored as votes. It is hidden, is never a feature, and is remembered
          maxLength: 1000
        annotator:
          type:
          - string
          - 'null'
          description: Whose votes those are (default `anonymous`)
          maxLength: 200
        vote_source:
          type:
          - string
          - 'null'
          enum:
          - person
          - model
          - null
          description: With `model`, they are guesses. Without `file`, `source` says the same
        no_label:
          type:
          - string
          - 'null'
          description: Cells that stand for no label, between commas, as in `-1,?`
          maxLength: 1000
        verbatim:
          type:
          - boolean
          - 'null'
          description: Store each cell as it is written, even one that looks like a placeholder or a list
        hidden_columns:
          type:
          - array
          - 'null'
          description: Columns never to show to an invitation, beside those named like labels or hidden before
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
        columns:
          type:
          - array
          - 'null'
          description: Changes to the graph's columns. A column or a field that is left out stays as it is
          items:
            $ref: '#/components/schemas/ColumnChange'
        feature_columns:
          type:
          - array
          - 'null'
          description: 'The columns of `nodes` to learn from: numbers, categories, dates and texts. `all` is every
            usable one, which is the default with neither `features` nor `text_column`. `none` is none'
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
      additionalProperties: false
    GrowthForm:
      type: object
      properties:
        dry_run:
          type:
          - boolean
          - 'null'
          description: Store nothing, and say what would happen
        file:
          description: The graph
          type:
          - string
          - 'null'
          format: binary
        nodes:
          description: A table with an id column, and other columns to show annotators and to learn from
          type:
          - string
          - 'null'
          format: binary
        features:
          description: '`.npy` or sparse `.npz` in the row order of `nodes`, or a table with an id column'
          type:
          - string
          - 'null'
          format: binary
        header:
          type:
          - boolean
          - 'null'
          description: Whether the table's first row names its columns
        delimiter:
          type:
          - string
          - 'null'
          description: What separates a text table's cells
          maxLength: 1000
        encoding:
          type:
          - string
          - 'null'
          description: The text's encoding, such as cp1252
          maxLength: 1000
        format:
          type:
          - string
          - 'null'
          enum:
          - csv
          - tsv
          - edgelist
          - parquet
          - xlsx
          - graphml
          - gexf
          - gml
          - pajek
          - mtx
          - json
          - npy
          - npz
          - adjlist
          - dl
          - null
          description: The graph file's format, where it is not detected
        source:
          type:
          - string
          - 'null'
          description: The column of each edge's one end, by name or by number from 1
          maxLength: 1000
        target:
          type:
          - string
          - 'null'
          description: The column of each edge's other end
          maxLength: 1000
        sheet:
          type:
          - string
          - 'null'
          description: The workbook's sheet
          maxLength: 1000
        two_mode:
          type:
          - boolean
          - 'null'
          description: The two ends of an edge are different kinds of node, and each id gets its kind as a prefix.
            By default, only where a file declares that and its sides share ids
        weight_column:
          type:
          - string
          - 'null'
          description: The column or attribute with each edge's weight. With any name, a matrix's entries are the
            weights, as is a third item after each pair of ids in JSON
          maxLength: 1000
        directed:
          type:
          - boolean
          - 'null'
          description: Whether to keep the edges' direction. By default it is kept, unless the file declares none,
            lists every edge both ways, or always has the lower id first
        partial_features:
          type:
          - boolean
          - 'null'
          description: Nodes without a row of features, or without a text, take their neighbours'
        id_column:
          type:
          - string
          - 'null'
          description: The id column of `nodes` and `features`. `none` numbers the rows
          maxLength: 1000
        text_column:
          type:
          - string
          - 'null'
          description: 'A column of `nodes` to make features of: by `encoder`, or else by TF-IDF'
          maxLength: 1000
        feature_columns:
          type:
          - array
          - 'null'
          description: 'The columns of `nodes` to learn from: numbers, categories, dates and texts. `all` is every
            usable one, which is the default with neither `features` nor `text_column`. `none` is none'
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
        encoder:
          type:
          - string
          - 'null'
          description: 'A sentence encoder: `default`, `multilingual`, or another in LABELCOVER_ENCODERS'
          maxLength: 1000
        neighbours:
          type:
          - integer
          - 'null'
          description: Without `file`, how many nearest neighbours to link each node to (default 10, or 5 with `encoder`)
          minimum: 1
          maximum: 1000
        keep_columns:
          type:
          - string
          - 'null'
          description: Columns of `features` to learn from though they may be the answers, between commas
          maxLength: 1000
        name:
          type:
          - string
          - 'null'
          description: A name for people; by default, the file's
          maxLength: 1000
        label_column:
          type:
          - string
          - 'null'
          description: A column whose cells are stored as votes. It is hidden, is never a feature, and is remembered
          maxLength: 1000
        annotator:
          type:
          - string
          - 'null'
          description: Whose votes those are (default `anonymous`)
          maxLength: 200
        vote_source:
          type:
          - string
          - 'null'
          enum:
          - person
          - model
          - null
          description: With `model`, they are guesses. Without `file`, `source` says the same
        no_label:
          type:
          - string
          - 'null'
          description: Cells that stand for no label, between commas, as in `-1,?`
          maxLength: 1000
        verbatim:
          type:
          - boolean
          - 'null'
          description: Store each cell as it is written, even one that looks like a placeholder or a list
        hidden_columns:
          type:
          - array
          - 'null'
          description: Columns never to show to an invitation, beside those named like labels or hidden before
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
      additionalProperties: false
    Grown:
      type: object
      properties:
        added:
          type: integer
          description: New nodes
        replaced:
          type: integer
          description: Known nodes that get other cells or features
        unchanged:
          type: integer
          description: Known nodes that were sent as they are
        votes:
          description: Those of the label column
          $ref: '#/components/schemas/VoteCounts'
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        id:
          type: string
        name:
          type: string
        version:
          type: integer
        nodes:
          type: integer
        edges:
          type: integer
        components:
          type: integer
        isolated:
          type: integer
        features:
          type: integer
          description: The width of the features, or 0
        columns:
          type: array
          description: Those of its nodes
          items:
            $ref: '#/components/schemas/Column'
        read_as:
          type: object
          description: What was assumed in reading it, and what was dropped
          additionalProperties: {}
        created_at:
          type: string
          format: date-time
        dry_run:
          type: boolean
      required:
      - columns
      - components
      - created_at
      - dry_run
      - edges
      - features
      - id
      - isolated
      - name
      - nodes
      - read_as
      - version
      - warning_codes
      - warnings
      additionalProperties: false
    Curve:
      type: object
      properties:
        r:
          type: integer
        covered:
          type: array
          description: After 1, 2, ... picks. It ends early once all is covered
          items:
            type: integer
        coverage:
          type: array
          items:
            type: number
        exact:
          type: boolean
        spent:
          type: array
          description: 'With `cost_column`: the running cost'
          items:
            type: number
        weighted_covered:
          type: array
          description: With `importance_column`
          items:
            type: number
        weighted_coverage:
          type: array
          description: With `importance_column`
          items:
            type: number
      required:
      - coverage
      - covered
      - exact
      - r
      additionalProperties: false
    Curves:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Curve'
        next:
          type:
          - string
          - 'null'
      required:
      - items
      - next
      additionalProperties: false
    Evaluation:
      type: object
      properties:
        sets:
          type: array
          description: The sets to score
          minItems: 1
          maxItems: 10000
          items:
            description: Node ids
            type: array
            items:
              type:
              - string
              - integer
        r:
          type:
          - integer
          - 'null'
          default: 2
          description: The radius
          minimum: 0
          maximum: 2147483647
      required:
      - sets
      additionalProperties: false
    Score:
      type: object
      properties:
        covered:
          type: integer
        coverage:
          type: number
        mean_distance:
          type:
          - number
          - 'null'
          description: Over the nodes outside the set that it reaches
        unreachable:
          type: integer
        hops:
          type: array
          description: How many nodes are 0, 1, 2, ... hops from the set
          items:
            type: integer
        rank:
          type: integer
          description: '1 is best: the fewest unreachable, then the least mean distance'
      required:
      - coverage
      - covered
      - hops
      - mean_distance
      - rank
      - unreachable
      additionalProperties: false
    Scores:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Score'
        next:
          type:
          - string
          - 'null'
      required:
      - items
      - next
      additionalProperties: false
    Edge:
      type: object
      properties:
        direction:
          type:
          - string
          - 'null'
          description: '`out` from the node to its neighbour, or `in`. Null in an undirected graph'
        data:
          type: object
          description: Its other columns, or its attributes
          additionalProperties: {}
      required:
      - data
      - direction
      additionalProperties: false
    Neighbour:
      type: object
      properties:
        id:
          type: string
        degree:
          type: integer
        data:
          type: object
          description: Its row of the node table, or its attributes
          additionalProperties: {}
        direction:
          type:
          - string
          - 'null'
          description: 'In a directed graph: `out` from the node to this neighbour, `in` or `both`. Null where labelcover
            linked the two'
        edges:
          type: array
          description: 'Where edges have columns: those between the two nodes, up to 100'
          items:
            $ref: '#/components/schemas/Edge'
      required:
      - data
      - degree
      - id
      additionalProperties: false
    Node:
      type: object
      properties:
        id:
          type: string
        degree:
          type: integer
        data:
          type: object
          description: Its row of the node table, or its attributes
          additionalProperties: {}
        neighbours:
          type: array
          description: With `node`
          items:
            $ref: '#/components/schemas/Neighbour'
        similarity:
          type: number
          description: 'With `similar_to`: a cosine, of which 1 is the most'
        status:
          type: string
          description: With `with_labels`, if it has votes or guesses
          enum:
          - labelled
          - conflict
          - skipped
          - unlabelable
          - guessed
        label:
          type:
          - string
          - 'null'
          description: With its `status`
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
      required:
      - data
      - degree
      - id
      additionalProperties: false
    NodePage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Node'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
        total:
          type: integer
          description: 'With `q` or `similar_to`: the nodes on all pages'
      required:
      - items
      - next
      additionalProperties: false
    UploadPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Upload'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    ImportForm:
      type: object
      properties:
        file:
          description: An export of any labelcover service
          type: string
          format: binary
        name:
          type:
          - string
          - 'null'
          description: A name for people; by default, the one that it had
          maxLength: 1000
      required:
      - file
      additionalProperties: false
    PreviewForm:
      type: object
      properties:
        file:
          description: One file of an upload, or the start of a text file
          type: string
          format: binary
        role:
          type:
          - string
          - 'null'
          enum:
          - file
          - nodes
          - features
          - null
          description: The upload's field that it is for. By default this is guessed
        graph_id:
          type:
          - string
          - 'null'
          description: The graph that it is to be added to
          maxLength: 1000
        header:
          type:
          - boolean
          - 'null'
          description: Whether the table's first row names its columns
        delimiter:
          type:
          - string
          - 'null'
          description: What separates a text table's cells
          maxLength: 1000
        encoding:
          type:
          - string
          - 'null'
          description: The text's encoding, such as cp1252
          maxLength: 1000
        format:
          type:
          - string
          - 'null'
          enum:
          - csv
          - tsv
          - edgelist
          - parquet
          - xlsx
          - graphml
          - gexf
          - gml
          - pajek
          - mtx
          - json
          - npy
          - npz
          - adjlist
          - dl
          - null
          description: The graph file's format, where it is not detected
        source:
          type:
          - string
          - 'null'
          description: The column of each edge's one end, by name or by number from 1
          maxLength: 1000
        target:
          type:
          - string
          - 'null'
          description: The column of each edge's other end
          maxLength: 1000
        sheet:
          type:
          - string
          - 'null'
          description: The workbook's sheet
          maxLength: 1000
        two_mode:
          type:
          - boolean
          - 'null'
          description: The two ends of an edge are different kinds of node, and each id gets its kind as a prefix.
            By default, only where a file declares that and its sides share ids
        directed:
          type:
          - boolean
          - 'null'
          description: Whether to keep the edges' direction. By default it is kept, unless the file declares none,
            lists every edge both ways, or always has the lower id first
        id_column:
          type:
          - string
          - 'null'
          description: The id column of `nodes` and `features`. `none` numbers the rows
          maxLength: 1000
        text_column:
          type:
          - string
          - 'null'
          description: 'A column of `nodes` to make features of: by `encoder`, or else by TF-IDF'
          maxLength: 1000
      required:
      - file
      additionalProperties: false
    LabelColumn:
      type: object
      properties:
        name:
          type: string
        named:
          type: boolean
          description: Whether its name says that it holds labels
        filled:
          type: integer
          description: Its cells that are not empty
        class_count:
          type: integer
          description: How many different cells those are
        classes:
          type: array
          description: The commonest 12
          items:
            type: string
      required:
      - class_count
      - classes
      - filled
      - name
      - named
      additionalProperties: false
    Preview:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        role:
          type: string
          description: The upload's field that it is for
          enum:
          - file
          - nodes
          - features
        columns:
          type: array
          description: 'A table''s first 200: each one''s name, or else its number from 1'
          items:
            type: string
        rows:
          type: array
          description: The first 5, cut short
          items:
            type: array
            items:
              type: string
        row_count:
          type: integer
          description: Of all that was sent
        text_column:
          type:
          - string
          - 'null'
          description: The column that seems to hold texts
        label_columns:
          type: array
          description: Those that may hold labels, the likeliest first
          items:
            $ref: '#/components/schemas/LabelColumn'
        read_as:
          type: object
          description: What was assumed in reading it
          additionalProperties: {}
        error:
          type:
          - string
          - 'null'
          description: Why it would be refused in that field
        error_code:
          anyOf:
          - $ref: '#/components/schemas/Code'
          - type: 'null'
      required:
      - columns
      - error
      - error_code
      - label_columns
      - read_as
      - role
      - row_count
      - rows
      - text_column
      - warning_codes
      - warnings
      additionalProperties: false
    Class:
      type: object
      properties:
        name:
          type: string
        description:
          type: string
        count:
          type: integer
          description: The nodes that have it as their label. For an invitation, its own votes
        listed:
          type: boolean
          description: False for a class that only votes name
      required:
      - count
      - description
      - listed
      - name
      additionalProperties: false
    ClassList:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        items:
          type: array
          items:
            $ref: '#/components/schemas/Class'
        guidelines:
          type: string
        closed:
          type: boolean
        multi_label:
          type: boolean
        consensus:
          type: string
          enum:
          - majority
          - weighted
        version:
          type: string
          description: It changes whenever the list does
        aliases:
          type: object
          description: The present name of each class that was merged away
          additionalProperties: {}
      required:
      - aliases
      - closed
      - consensus
      - guidelines
      - items
      - multi_label
      - version
      - warning_codes
      - warnings
      additionalProperties: false
    ClassInput:
      type: object
      properties:
        name:
          type: string
          description: As votes give it
          maxLength: 200
        description:
          type:
          - string
          - 'null'
          description: What belongs to it. Annotators see this, and an encoder reads it
          maxLength: 2000
        count:
          description: Ignored, so that what GET gives can be sent back
        listed:
          description: Ignored, so that what GET gives can be sent back
      required:
      - name
      additionalProperties: false
    ClassListInput:
      type: object
      properties:
        items:
          type:
          - array
          - 'null'
          description: The classes, in the order in which annotators see them
          maxItems: 10000
          items:
            $ref: '#/components/schemas/ClassInput'
        guidelines:
          type:
          - string
          - 'null'
          description: For annotators
          maxLength: 100000
        closed:
          type:
          - boolean
          - 'null'
          description: Refuse votes for other names
        multi_label:
          type:
          - boolean
          - 'null'
          description: A node may have any number of classes
        consensus:
          type:
          - string
          - 'null'
          enum:
          - majority
          - weighted
          - null
          description: '`weighted`, the default, by how reliable each annotator is once they can be told apart;
            or `majority`. With `multi_label`, the majority decides each class'
        version:
          type:
          - string
          - 'null'
          description: That of the list that was edited. If someone has changed it since, this is refused
          maxLength: 1000
        aliases:
          description: Ignored, so that what GET gives can be sent back
        warnings:
          description: Ignored, so that what GET gives can be sent back
        warning_codes:
          description: Ignored, so that what GET gives can be sent back
      additionalProperties: false
    Merging:
      type: object
      properties:
        from:
          type: array
          description: The classes to merge
          minItems: 1
          maxItems: 10000
          items:
            type: string
            description: A class
            maxLength: 200
        to:
          type: string
          description: The class that they become. A new name renames
          maxLength: 200
      required:
      - from
      - to
      additionalProperties: false
    Merged:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        items:
          type: array
          items:
            $ref: '#/components/schemas/Class'
        guidelines:
          type: string
        closed:
          type: boolean
        multi_label:
          type: boolean
        consensus:
          type: string
          enum:
          - majority
          - weighted
        version:
          type: string
          description: It changes whenever the list does
        aliases:
          type: object
          description: The present name of each class that was merged away
          additionalProperties: {}
        changed:
          type: integer
          description: The votes that now have the new name
      required:
      - aliases
      - changed
      - closed
      - consensus
      - guidelines
      - items
      - multi_label
      - version
      - warning_codes
      - warnings
      additionalProperties: false
    RecommendJson:
      type: object
      properties:
        budget:
          type:
          - number
          - 'null'
          description: The most to spend, in the unit of `cost_column`
          minimum: 0
        cost_column:
          type:
          - string
          - 'null'
          description: The column of the node table with each node's cost
          maxLength: 1000
        importance_column:
          type:
          - string
          - 'null'
          description: The column of the node table with what each target counts for
          maxLength: 1000
        k:
          type:
          - integer
          - 'null'
          description: How many new nodes to pick. Give this, `g` or `budget`
          minimum: 1
          maximum: 2147483647
        g:
          type:
          - number
          - 'null'
          description: The fraction of the targets to cover, with a minimal set
          exclusiveMinimum: 0
          maximum: 1
        r:
          type:
          - integer
          - 'null'
          description: The radius in hops (default 2)
          minimum: 0
          maximum: 2147483647
        strategy:
          type:
          - string
          - 'null'
          enum:
          - cover
          - soft_cover
          - find
          - review
          - median
          - random
          - degree
          - pagerank
          - centrality
          - clustering
          - finish
          - null
          description: How to pick (default `cover`)
        labelled:
          description: 'Already labelled: their balls count as covered. The graph''s stored labels are added'
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        exclude:
          description: Never pick these
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        candidates:
          description: Pick only among these
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        targets:
          description: 'Only these need covering (default: all)'
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        seed:
          type:
          - integer
          - 'null'
          description: Breaks ties and drives sampling (default 0)
          minimum: 0
          maximum: 9223372036854775807
        engine:
          type:
          - string
          - 'null'
          enum:
          - auto
          - igraph
          - compiled
          - sampled
          - null
          description: '`igraph` and `compiled` are exact; `auto` samples where balls are huge'
        optimize:
          type:
          - boolean
          - 'null'
          description: Improve on greedy, and try to prove the optimum
        time_limit:
          type:
          - number
          - 'null'
          description: Seconds that `optimize` may take (default 10)
          exclusiveMinimum: 0
        reserve:
          type:
          - number
          - 'null'
          description: Seconds to hold the picks, so that other callers get other nodes
          minimum: 0
        audit:
          type:
          - boolean
          - 'null'
          description: 'With the strategy `random`: hold the labels of these picks out of training'
        annotator:
          type:
          - string
          - 'null'
          description: Leave out the nodes that this person skipped
          maxLength: 1000
        class:
          type:
          - string
          - 'null'
          description: 'With the strategy `find`: the class to find'
          maxLength: 200
        with_data:
          type:
          - boolean
          - 'null'
          description: Give each pick's row of the node table
        two_mode:
          type:
          - boolean
          - 'null'
          description: The two ends of an edge are different kinds of node, and each id gets its kind as a prefix.
            By default, only where a file declares that and its sides share ids
        weight_column:
          type:
          - string
          - 'null'
          description: The column or attribute with each edge's weight. With any name, a matrix's entries are the
            weights, as is a third item after each pair of ids in JSON
          maxLength: 1000
        directed:
          type:
          - boolean
          - 'null'
          description: Whether to keep the edges' direction. By default it is kept, unless the file declares none,
            lists every edge both ways, or always has the lower id first
        partial_features:
          type:
          - boolean
          - 'null'
          description: Nodes without a row of features, or without a text, take their neighbours'
        edges:
          description: Pairs of node ids. A pair may be followed by an object with the edge's other columns, or
            in a weighted graph by its weight
          type:
          - array
          - 'null'
          items:
            type: array
            items:
              type:
              - string
              - integer
              - number
              - object
            minItems: 2
            maxItems: 3
        nodes:
          description: Further nodes, such as those without edges
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        graph_id:
          type:
          - string
          - 'null'
          description: A stored graph. Give this or `edges`
          maxLength: 1000
      additionalProperties: false
    RecommendForm:
      type: object
      properties:
        budget:
          type:
          - number
          - 'null'
          description: The most to spend, in the unit of `cost_column`
          minimum: 0
        cost_column:
          type:
          - string
          - 'null'
          description: The column of the node table with each node's cost
          maxLength: 1000
        importance_column:
          type:
          - string
          - 'null'
          description: The column of the node table with what each target counts for
          maxLength: 1000
        k:
          type:
          - integer
          - 'null'
          description: How many new nodes to pick. Give this, `g` or `budget`
          minimum: 1
          maximum: 2147483647
        g:
          type:
          - number
          - 'null'
          description: The fraction of the targets to cover, with a minimal set
          exclusiveMinimum: 0
          maximum: 1
        r:
          type:
          - integer
          - 'null'
          description: The radius in hops (default 2)
          minimum: 0
          maximum: 2147483647
        strategy:
          type:
          - string
          - 'null'
          enum:
          - cover
          - soft_cover
          - find
          - review
          - median
          - random
          - degree
          - pagerank
          - centrality
          - clustering
          - finish
          - null
          description: How to pick (default `cover`)
        labelled:
          description: 'Already labelled: their balls count as covered. The graph''s stored labels are added'
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        exclude:
          description: Never pick these
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        candidates:
          description: Pick only among these
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        targets:
          description: 'Only these need covering (default: all)'
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        seed:
          type:
          - integer
          - 'null'
          description: Breaks ties and drives sampling (default 0)
          minimum: 0
          maximum: 9223372036854775807
        engine:
          type:
          - string
          - 'null'
          enum:
          - auto
          - igraph
          - compiled
          - sampled
          - null
          description: '`igraph` and `compiled` are exact; `auto` samples where balls are huge'
        optimize:
          type:
          - boolean
          - 'null'
          description: Improve on greedy, and try to prove the optimum
        time_limit:
          type:
          - number
          - 'null'
          description: Seconds that `optimize` may take (default 10)
          exclusiveMinimum: 0
        reserve:
          type:
          - number
          - 'null'
          description: Seconds to hold the picks, so that other callers get other nodes
          minimum: 0
        audit:
          type:
          - boolean
          - 'null'
          description: 'With the strategy `random`: hold the labels of these picks out of training'
        annotator:
          type:
          - string
          - 'null'
          description: Leave out the nodes that this person skipped
          maxLength: 1000
        class:
          type:
          - string
          - 'null'
          description: 'With the strategy `find`: the class to find'
          maxLength: 200
        with_data:
          type:
          - boolean
          - 'null'
          description: Give each pick's row of the node table
        file:
          description: The graph
          type:
          - string
          - 'null'
          format: binary
        nodes:
          description: A table with an id column, and other columns to show annotators and to learn from
          type:
          - string
          - 'null'
          format: binary
        features:
          description: '`.npy` or sparse `.npz` in the row order of `nodes`, or a table with an id column'
          type:
          - string
          - 'null'
          format: binary
        header:
          type:
          - boolean
          - 'null'
          description: Whether the table's first row names its columns
        delimiter:
          type:
          - string
          - 'null'
          description: What separates a text table's cells
          maxLength: 1000
        encoding:
          type:
          - string
          - 'null'
          description: The text's encoding, such as cp1252
          maxLength: 1000
        format:
          type:
          - string
          - 'null'
          enum:
          - csv
          - tsv
          - edgelist
          - parquet
          - xlsx
          - graphml
          - gexf
          - gml
          - pajek
          - mtx
          - json
          - npy
          - npz
          - adjlist
          - dl
          - null
          description: The graph file's format, where it is not detected
        source:
          type:
          - string
          - 'null'
          description: The column of each edge's one end, by name or by number from 1
          maxLength: 1000
        target:
          type:
          - string
          - 'null'
          description: The column of each edge's other end
          maxLength: 1000
        sheet:
          type:
          - string
          - 'null'
          description: The workbook's sheet
          maxLength: 1000
        two_mode:
          type:
          - boolean
          - 'null'
          description: The two ends of an edge are different kinds of node, and each id gets its kind as a prefix.
            By default, only where a file declares that and its sides share ids
        weight_column:
          type:
          - string
          - 'null'
          description: The column or attribute with each edge's weight. With any name, a matrix's entries are the
            weights, as is a third item after each pair of ids in JSON
          maxLength: 1000
        directed:
          type:
          - boolean
          - 'null'
          description: Whether to keep the edges' direction. By default it is kept, unless the file declares none,
            lists every edge both ways, or always has the lower id first
        partial_features:
          type:
          - boolean
          - 'null'
          description: Nodes without a row of features, or without a text, take their neighbours'
        id_column:
          type:
          - string
          - 'null'
          description: The id column of `nodes` and `features`. `none` numbers the rows
          maxLength: 1000
        text_column:
          type:
          - string
          - 'null'
          description: 'A column of `nodes` to make features of: by `encoder`, or else by TF-IDF'
          maxLength: 1000
        feature_columns:
          type:
          - array
          - 'null'
          description: 'The columns of `nodes` to learn from: numbers, categories, dates and texts. `all` is every
            usable one, which is the default with neither `features` nor `text_column`. `none` is none'
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
        encoder:
          type:
          - string
          - 'null'
          description: 'A sentence encoder: `default`, `multilingual`, or another in LABELCOVER_ENCODERS'
          maxLength: 1000
        neighbours:
          type:
          - integer
          - 'null'
          description: Without `file`, how many nearest neighbours to link each node to (default 10, or 5 with `encoder`)
          minimum: 1
          maximum: 1000
        keep_columns:
          type:
          - string
          - 'null'
          description: Columns of `features` to learn from though they may be the answers, between commas
          maxLength: 1000
        graph_id:
          type:
          - string
          - 'null'
          description: A stored graph. Give this or `file`
          maxLength: 1000
      additionalProperties: false
    Pick:
      type: object
      properties:
        id:
          type: string
        gain:
          type: integer
          description: Targets that this pick newly covers
        covered:
          type: integer
          description: The running total
        reason:
          type: string
          description: Why `find` or `review` picked it
        data:
          type: object
          description: 'With `with_data`: its row of the node table'
          additionalProperties: {}
        cost:
          type: number
          description: With `cost_column`
        spent:
          type: number
          description: The running total of `cost`
        weighted_gain:
          type: number
          description: 'With `importance_column`: the importance that this pick newly covers'
        weighted_covered:
          type: number
          description: The running total of `weighted_gain`
      required:
      - covered
      - gain
      - id
      additionalProperties: false
    Recommendation:
      type: object
      properties:
        id:
          type:
          - string
          - 'null'
          description: Null where nothing was stored
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: From 0 to 1
        error:
          type:
          - string
          - 'null'
          description: Why it failed, or what it is waiting out
        error_code:
          description: The code and the values of `error`
          anyOf:
          - $ref: '#/components/schemas/Code'
          - type: 'null'
        created_at:
          type:
          - string
          - 'null'
          format: date-time
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        graph_id:
          type:
          - string
          - 'null'
        graph_version:
          type:
          - integer
          - 'null'
        strategy:
          type: string
        k:
          type:
          - integer
          - 'null'
        g:
          type:
          - number
          - 'null'
        r:
          type: integer
        seed:
          type: integer
        nodes:
          type: array
          description: In the order to label them
          items:
            $ref: '#/components/schemas/Pick'
        covered:
          type:
          - integer
          - 'null'
        total:
          type:
          - integer
          - 'null'
        coverage:
          type:
          - number
          - 'null'
        stopped:
          type:
          - string
          - 'null'
          enum:
          - budget
          - target
          - exhausted
          - null
        exact:
          type:
          - boolean
          - 'null'
          description: False where sampling chose the picks
        bound:
          type:
          - integer
          - 'null'
          description: 'Proved: for `k`, the most that k nodes can cover; for `g`, the fewest picks. Where there
            is a `weighted_bound`, it is that, rounded to its safe side'
        optimal:
          type:
          - boolean
          - 'null'
          description: Whether the answer meets its bound
        optimize:
          type: boolean
          description: Only if it was asked for
        class:
          type: string
          description: As asked
        budget:
          type: number
          description: As asked
        cost_column:
          type: string
          description: As asked
        importance_column:
          type: string
          description: As asked
        spent:
          type: number
          description: 'With `cost_column`: what the picks cost'
        weighted_covered:
          type: number
          description: 'With `importance_column`: the importance of the covered targets'
        weighted_total:
          type: number
          description: The importance of all targets
        weighted_coverage:
          type: number
          description: The share of that importance which is covered
        weighted_bound:
          type: number
          description: 'Proved: the most importance that can be covered; for `g`, the least cost'
        audit:
          type: boolean
        reserved_until:
          type:
          - string
          - 'null'
          format: date-time
        read_as:
          type: object
          description: How a graph that came with the request was read
          additionalProperties: {}
      required:
      - audit
      - bound
      - coverage
      - covered
      - created_at
      - error
      - error_code
      - exact
      - g
      - graph_id
      - graph_version
      - id
      - k
      - nodes
      - optimal
      - progress
      - r
      - reserved_until
      - seed
      - status
      - stopped
      - strategy
      - total
      - warning_codes
      - warnings
      additionalProperties: false
    RecommendationPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Recommendation'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    Task:
      type: object
      properties:
        data:
          type: object
          description: '`node_id`, `text`, `rank` and the node''s data'
          additionalProperties: {}
        meta:
          type: object
          description: The recommendation's id
          additionalProperties: {}
        predictions:
          type: array
          items:
            type: object
            additionalProperties: {}
      required:
      - data
      - meta
      - predictions
      additionalProperties: false
    PlacedNode:
      type: object
      properties:
        id:
          type: string
        x:
          type: number
        y:
          type: number
        rank:
          type:
          - integer
          - 'null'
          description: The rank of the nearest pick, if that is within r hops
        hops:
          type:
          - integer
          - 'null'
          description: The distance to that pick
      required:
      - hops
      - id
      - rank
      - x
      - y
      additionalProperties: false
    Layout:
      type: object
      properties:
        nodes:
          type: array
          description: With x and y from 0 to 1
          items:
            $ref: '#/components/schemas/PlacedNode'
        edges:
          type: array
          description: Pairs of places in `nodes`
          items:
            type: array
            items:
              type: integer
        sampled:
          type: boolean
          description: Whether this is only a part of the graph
      required:
      - edges
      - nodes
      - sampled
      additionalProperties: false
    VotesJson:
      type: object
      properties:
        partial:
          type:
          - boolean
          - 'null'
          description: Store the good rows even if there are bad ones
        dry_run:
          type:
          - boolean
          - 'null'
          description: Store nothing, and say what would happen
        annotator:
          type:
          - string
          - 'null'
          description: For the rows that name none (default `anonymous`)
          maxLength: 200
        source:
          type:
          - string
          - 'null'
          enum:
          - person
          - model
          - null
          description: For the rows that name none. With `model`, they are guesses
        blind:
          type:
          - boolean
          - 'null'
          description: False says that their author chose these nodes, as by a search, or saw predictions for them.
            They are then labels like any others, but never the answer to a check
        labels:
          description: The votes
          type: array
          items:
            type: object
            properties:
              node:
                type:
                - string
                - integer
              label:
                type:
                - string
                - integer
                - 'null'
              annotator:
                type:
                - string
                - integer
                - 'null'
              holdout:
                type:
                - boolean
                - 'null'
                description: Keep it out of training, to measure accuracy
              version:
                type:
                - integer
                - 'null'
                description: That of the graph, when its author saw the node
              outdated:
                type:
                - boolean
                - 'null'
                description: It is about an earlier text of the node
              status:
                enum:
                - labelled
                - skipped
                - unlabelable
                - null
              labels:
                type:
                - array
                - 'null'
                items:
                  type:
                  - string
                  - integer
                description: With `multi_label`. `[]` is none
              final:
                type:
                - boolean
                - 'null'
                description: A lead's ruling, which settles the node
              source:
                enum:
                - person
                - model
                - null
                description: A model's vote is a guess, which settles nothing
              confidence:
                type:
                - number
                - 'null'
                minimum: 0
                maximum: 1
                description: Of a guess
            description: 'A vote: `node`, and a `label` or a `status`'
        tab:
          type:
          - string
          - 'null'
          description: As sent to `next`. A node that was answered in another tab is then refused
          maxLength: 100
      required:
      - labels
      additionalProperties: false
    VotesForm:
      type: object
      properties:
        header:
          type:
          - boolean
          - 'null'
          description: Whether the table's first row names its columns
        delimiter:
          type:
          - string
          - 'null'
          description: What separates a text table's cells
          maxLength: 1000
        encoding:
          type:
          - string
          - 'null'
          description: The text's encoding, such as cp1252
          maxLength: 1000
        partial:
          type:
          - boolean
          - 'null'
          description: Store the good rows even if there are bad ones
        dry_run:
          type:
          - boolean
          - 'null'
          description: Store nothing, and say what would happen
        annotator:
          type:
          - string
          - 'null'
          description: For the rows that name none (default `anonymous`)
          maxLength: 200
        source:
          type:
          - string
          - 'null'
          enum:
          - person
          - model
          - null
          description: For the rows that name none. With `model`, they are guesses
        blind:
          type:
          - boolean
          - 'null'
          description: False says that their author chose these nodes, as by a search, or saw predictions for them.
            They are then labels like any others, but never the answer to a check
        file:
          description: A table, JSON, JSON Lines, one of our downloads, or a Label Studio export
          type: string
          format: binary
        sheet:
          type:
          - string
          - 'null'
          description: The workbook's sheet
          maxLength: 1000
        id_column:
          type:
          - string
          - 'null'
          description: The column of the nodes. With `none`, or where there is none, their texts find them
          maxLength: 1000
        label_column:
          type:
          - string
          - 'null'
          description: The column of the labels, or the name of Label Studio's tag
          maxLength: 1000
        annotator_column:
          type:
          - string
          - 'null'
          description: The column that says whose each row is
          maxLength: 1000
        annotator_columns:
          type:
          - string
          - 'null'
          description: Columns that each have one person's labels, between commas
          maxLength: 1000
        corrections:
          type:
          - boolean
          - 'null'
          description: 'With our data set: the labels that differ from the project''s are your corrections'
        no_label:
          type:
          - string
          - 'null'
          description: Labels that stand for no label, between commas, as in `-1,unknown`
          maxLength: 1000
        verbatim:
          type:
          - boolean
          - 'null'
          description: Store each label as it is written, even one that looks like a placeholder or a list
        prune:
          type:
          - boolean
          - 'null'
          description: 'With Label Studio''s full JSON export: drop the project''s votes on unlisted tasks'
      required:
      - file
      additionalProperties: false
    Change:
      type: object
      properties:
        node:
          type: string
        status:
          type:
          - string
          - 'null'
          description: The one that it gets
          enum:
          - labelled
          - conflict
          - skipped
          - unlabelable
          - guessed
          - null
        previous:
          type:
          - string
          - 'null'
          description: Its label until now
        label:
          type:
          - string
          - 'null'
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        previous_labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
      required:
      - label
      - node
      - previous
      - status
      additionalProperties: false
    Stored:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        added:
          type: integer
        changed:
          type: integer
        unchanged:
          type: integer
        removed:
          type: integer
          description: Votes that a Label Studio export showed to be deleted
        rejected:
          type: array
          description: The bad rows that `partial` skipped, up to 1,000
          items:
            $ref: '#/components/schemas/RejectedRow'
        labels_changed:
          type: integer
          description: How many nodes' labels this changes, first labels included
        changes:
          type: array
          description: Up to 10,000 of them; those that had a label first
          items:
            $ref: '#/components/schemas/Change'
        dry_run:
          type: boolean
      required:
      - added
      - changed
      - changes
      - dry_run
      - labels_changed
      - rejected
      - removed
      - unchanged
      - warning_codes
      - warnings
      additionalProperties: false
    Vote:
      type: object
      properties:
        annotator:
          type: string
        status:
          type: string
          enum:
          - labelled
          - skipped
          - unlabelable
        label:
          type:
          - string
          - 'null'
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        final:
          type: boolean
          description: Only on a lead's ruling
        outdated:
          type: boolean
          description: Only where the node's text was replaced since
        source:
          type: string
          description: Only on a guess
          enum:
          - model
        confidence:
          type: number
          description: Only on a guess that gave one
      required:
      - annotator
      - label
      - status
      additionalProperties: false
    Label:
      type: object
      properties:
        node:
          type: string
        label:
          type:
          - string
          - 'null'
          description: What people's votes add up to
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        status:
          type: string
          enum:
          - labelled
          - conflict
          - skipped
          - unlabelable
          - guessed
        holdout:
          type: boolean
        votes:
          type: array
          items:
            $ref: '#/components/schemas/Vote'
        data:
          type: object
          description: 'With `with_data`: its row of the node table'
          additionalProperties: {}
      required:
      - holdout
      - label
      - node
      - status
      - votes
      additionalProperties: false
    LabelPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Label'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    VoteEvent:
      type: object
      properties:
        at:
          type: string
          format: date-time
        node:
          type: string
        annotator:
          type: string
          description: Whose vote it is
        action:
          type: string
          enum:
          - vote
          - correction
          - retraction
          - merge
        status:
          type:
          - string
          - 'null'
        label:
          type:
          - string
          - 'null'
        previous:
          type:
          - string
          - 'null'
          description: The vote's label until then
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        previous_labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        final:
          type: boolean
        source:
          type: string
          enum:
          - person
          - model
      required:
      - action
      - annotator
      - at
      - final
      - label
      - node
      - previous
      - source
      - status
      additionalProperties: false
    VoteEventPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/VoteEvent'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    FeedEvent:
      type: object
      properties:
        cursor:
          type: integer
          description: It rises from each event to the next
        at:
          type: string
          format: date-time
        type:
          type: string
          enum:
          - vote
          - label
          - run
          - finish
          - graph
          - erasure
        status:
          type:
          - string
          - 'null'
          description: That of the vote, the node's label or the run, or the finish's state
        node:
          type: string
          description: Of a `vote` or a `label`
        label:
          type:
          - string
          - 'null'
          description: What that now says
        previous:
          type:
          - string
          - 'null'
          description: What it said until then
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        previous_labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        annotator:
          type: string
          description: Whose `vote` it is
        action:
          type: string
          description: What happened to the `vote`
          enum:
          - vote
          - correction
          - retraction
          - merge
        final:
          type: boolean
          description: Whether the `vote` is a ruling
        source:
          type: string
          description: Of a `vote`
          enum:
          - person
          - model
        run_id:
          type: string
          description: Of a `run`
        version:
          type: integer
          description: The new one of the `graph`
        nodes:
          type: integer
          description: How many an `erasure` removed
        pseudonym:
          type: string
          description: The name that an `erasure` gave to an annotator
      required:
      - at
      - cursor
      - status
      - type
      additionalProperties: false
    Events:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/FeedEvent'
        cursor:
          type: integer
          description: What to send as `after` next time
        next:
          type: string
          description: The URL that does so. The feed has no end, so this is never null
      required:
      - cursor
      - items
      - next
      additionalProperties: false
    Asking:
      type: object
      properties:
        annotator:
          type:
          - string
          - 'null'
          description: Who asks. An invitation says it itself
          maxLength: 200
        k:
          type:
          - integer
          - 'null'
          default: 1
          description: How many items to hold
          minimum: 1
          maximum: 100
        tab:
          type:
          - string
          - 'null'
          description: Any name for one of the person's windows. Each window then has items of its own
          maxLength: 100
      additionalProperties: false
    Suggestion:
      type: object
      properties:
        label:
          type:
          - string
          - 'null'
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        confidence:
          type: number
      required:
      - confidence
      - label
      additionalProperties: false
    QueueItem:
      type: object
      properties:
        node:
          type: string
        data:
          type: object
          description: Its row of the node table
          additionalProperties: {}
        reason:
          type: string
          description: '`conflict`, `review`, `remainder`, `finish`, a model''s `guess`, or the queue''s strategy'
        suggestion:
          anyOf:
          - $ref: '#/components/schemas/Suggestion'
          - type: 'null'
        until:
          type: string
          format: date-time
          description: When the lease ends
      required:
      - data
      - node
      - reason
      - suggestion
      - until
      additionalProperties: false
    QueueItems:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/QueueItem'
        note:
          type:
          - string
          - 'null'
          description: Why there are fewer than `k`
      required:
      - items
      - note
      additionalProperties: false
    Lease:
      type: object
      properties:
        node:
          type: string
        annotator:
          type: string
        until:
          type: string
          format: date-time
      required:
      - annotator
      - node
      - until
      additionalProperties: false
    Queue:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        strategy:
          type: string
        class:
          type:
          - string
          - 'null'
        overlap:
          type: number
        review:
          type: number
        lease:
          type: number
        acceptance:
          type:
          - string
          - 'null'
        label_studio_score:
          type: string
        finishing:
          type: boolean
          description: Whether it serves the graph's finish, in place of `strategy` or `acceptance`
        leases:
          type: array
          description: Who holds what
          items:
            $ref: '#/components/schemas/Lease'
      required:
      - acceptance
      - class
      - finishing
      - label_studio_score
      - lease
      - leases
      - overlap
      - review
      - strategy
      - warning_codes
      - warnings
      additionalProperties: false
    QueueInput:
      type: object
      properties:
        strategy:
          type:
          - string
          - 'null'
          enum:
          - cover
          - soft_cover
          - find
          - median
          - random
          - degree
          - pagerank
          - centrality
          - clustering
          - null
          description: How to pick (default `soft_cover`)
        class:
          type:
          - string
          - 'null'
          description: The class to `find`
          maxLength: 200
        overlap:
          type:
          - number
          - 'null'
          description: The share of items that are a second vote (default 0)
          minimum: 0
          maximum: 1
        review:
          type:
          - number
          - 'null'
          description: The share that are likely wrong labels (default 0)
          minimum: 0
          maximum: 1
        lease:
          type:
          - number
          - 'null'
          description: Seconds for which an item is held (default 600)
          exclusiveMinimum: 0
        acceptance:
          type:
          - string
          - 'null'
          description: Serve what this acceptance leaves over. Setting `strategy` alone ends that
          maxLength: 1000
        label_studio_score:
          type:
          - string
          - 'null'
          enum:
          - confidence
          - order
          - null
          description: '`order` makes Label Studio''s backend score tasks by their place here'
        finishing:
          description: Ignored, so that what GET gives can be sent back
        leases:
          description: Ignored, so that what GET gives can be sent back
        warnings:
          description: Ignored, so that what GET gives can be sent back
        warning_codes:
          description: Ignored, so that what GET gives can be sent back
      additionalProperties: false
    UsualError:
      type: object
      properties:
        guess:
          type: string
        label:
          type: string
          description: People's
        share:
          type: number
          description: Of all its guesses
      required:
      - guess
      - label
      - share
      additionalProperties: false
    Annotator:
      type: object
      properties:
        name:
          type: string
        kind:
          type: string
          enum:
          - person
          - model
        votes:
          type: integer
          description: Those with a label
        skips:
          type: integer
        shared:
          type: integer
          description: Those on nodes that another person has labelled too
        agreement:
          type:
          - number
          - 'null'
          description: The share of others' votes there that are the same
        reliability:
          type:
          - number
          - 'null'
          description: The estimated share of their votes that are right
        accuracy:
          type:
          - number
          - 'null'
          description: 'A model''s: the share of its guesses that people''s labels bear out'
        interval:
          type:
          - array
          - 'null'
          description: The 95% interval of either
          items:
            type: number
        measured_on:
          type: integer
          description: The fairly drawn labels that a model has a guess for
        confusions:
          type: array
          description: A model's commonest errors
          items:
            $ref: '#/components/schemas/UsualError'
      required:
      - accuracy
      - agreement
      - confusions
      - interval
      - kind
      - measured_on
      - name
      - reliability
      - shared
      - skips
      - votes
      additionalProperties: false
    Annotators:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        items:
          type: array
          description: The most reliable first
          items:
            $ref: '#/components/schemas/Annotator'
        next:
          type:
          - string
          - 'null'
        alpha:
          type:
          - number
          - 'null'
          description: 'Krippendorff''s: 1 is full agreement, and 0 that of chance'
        shared:
          type: integer
          description: The nodes that several people have labelled
      required:
      - alpha
      - items
      - next
      - shared
      - warning_codes
      - warnings
      additionalProperties: false
    Inviting:
      type: object
      properties:
        annotator:
          type: string
          description: The name that their votes get
          maxLength: 200
        kind:
          type:
          - string
          - 'null'
          enum:
          - person
          - model
          - null
          description: A `person`, the default, or a `model`, whose votes are guesses
        replace:
          type:
          - boolean
          - 'null'
          description: Revoke this name's invitation, if it has one, as when a link is lost
      required:
      - annotator
      additionalProperties: false
    NewInvitation:
      type: object
      properties:
        id:
          type: string
        graph_id:
          type: string
        annotator:
          type: string
        kind:
          type: string
          enum:
          - person
          - model
        created_at:
          type: string
          format: date-time
        token:
          type:
          - string
          - 'null'
          description: A bearer key. It is shown only this once
      required:
      - annotator
      - created_at
      - graph_id
      - id
      - kind
      - token
      additionalProperties: false
    Invitation:
      type: object
      properties:
        id:
          type: string
        graph_id:
          type: string
        annotator:
          type: string
        kind:
          type: string
          enum:
          - person
          - model
        created_at:
          type: string
          format: date-time
      required:
      - annotator
      - created_at
      - graph_id
      - id
      - kind
      additionalProperties: false
    InvitationPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Invitation'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    Me:
      type: object
      properties:
        workspace:
          type: string
        graph_id:
          type:
          - string
          - 'null'
        graph_name:
          type:
          - string
          - 'null'
        annotator:
          type:
          - string
          - 'null'
        text_column:
          type:
          - string
          - 'null'
          description: Of an invitation's graph
        linked_by_likeness:
          type: boolean
          description: Whether labelcover made that graph's edges, between similar nodes
        needs_key:
          type: boolean
          description: False on a service without keys, where anyone who reaches it may do anything
      required:
      - annotator
      - graph_id
      - graph_name
      - linked_by_likeness
      - needs_key
      - text_column
      - workspace
      additionalProperties: false
    Answer:
      type: object
      properties:
        node:
          type: string
        at:
          type: string
          format: date-time
        status:
          type: string
          enum:
          - labelled
          - skipped
          - unlabelable
        label:
          type:
          - string
          - 'null'
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        data:
          type: object
          description: Its row of the node table, without the hidden columns
          additionalProperties: {}
      required:
      - at
      - data
      - label
      - node
      - status
      additionalProperties: false
    AnswerPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Answer'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
        total:
          type: integer
          description: The answers on all pages
      required:
      - items
      - next
      - total
      additionalProperties: false
    Training:
      type: object
      properties:
        graph_id:
          type: string
          description: The graph
          maxLength: 1000
        labels:
          description: Votes to train on, in place of the stored ones. They are kept with the run only
          type:
          - array
          - 'null'
          items:
            type: object
            properties:
              node:
                type:
                - string
                - integer
              label:
                type:
                - string
                - integer
                - 'null'
              annotator:
                type:
                - string
                - integer
                - 'null'
              holdout:
                type:
                - boolean
                - 'null'
                description: Keep it out of training, to measure accuracy
              version:
                type:
                - integer
                - 'null'
                description: That of the graph, when its author saw the node
              outdated:
                type:
                - boolean
                - 'null'
                description: It is about an earlier text of the node
              status:
                enum:
                - labelled
                - skipped
                - unlabelable
                - null
              labels:
                type:
                - array
                - 'null'
                items:
                  type:
                  - string
                  - integer
                description: With `multi_label`. `[]` is none
              final:
                type:
                - boolean
                - 'null'
                description: A lead's ruling, which settles the node
              source:
                enum:
                - person
                - model
                - null
                description: A model's vote is a guess, which settles nothing
              confidence:
                type:
                - number
                - 'null'
                minimum: 0
                maximum: 1
                description: Of a guess
            description: 'A vote: `node`, and a `label` or a `status`'
        model:
          type:
          - string
          - 'null'
          enum:
          - auto
          - gcn
          - sage
          - gat
          - gin
          - pgnn
          - null
          description: '`auto`, the default, is made for few labels and no validation set'
        seed:
          type:
          - integer
          - 'null'
          description: The same seed gives the same run on the CPU (default 0)
          minimum: 0
          maximum: 9223372036854775807
        device:
          type:
          - string
          - 'null'
          enum:
          - auto
          - cpu
          - cuda
          - null
          description: '`auto`, the default, takes a GPU where a worker has one'
        preset:
          type:
          - string
          - 'null'
          enum:
          - paper
          - null
          description: 'The paper''s settings: 3 layers of width 16, no dropout, 400 epochs'
        jk:
          type:
          - string
          - 'null'
          enum:
          - cat
          - max
          - lstm
          - null
          description: Jumping knowledge
        norm:
          type:
          - string
          - 'null'
          enum:
          - graph
          - batch
          - layer
          - null
          description: Normalisation between layers
        layers:
          type:
          - integer
          - 'null'
          description: Depth
          minimum: 1
          maximum: 64
        hidden:
          type:
          - integer
          - 'null'
          description: Width
          minimum: 1
          maximum: 4096
        heads:
          type:
          - integer
          - 'null'
          description: Attention heads of `gat`
          minimum: 1
          maximum: 64
        epochs:
          type:
          - integer
          - 'null'
          description: The last epoch's weights are kept
          minimum: 1
          maximum: 1000000
        dropout:
          type:
          - number
          - 'null'
          description: Dropout rate
          minimum: 0.0
          maximum: 0.99
        learning_rate:
          type:
          - number
          - 'null'
          description: For Adam
          minimum: 1.0e-08
          maximum: 10.0
        weight_decay:
          type:
          - number
          - 'null'
          description: For Adam
          minimum: 0.0
          maximum: 10.0
      required:
      - graph_id
      additionalProperties: false
    ClassAccuracy:
      type: object
      properties:
        accuracy:
          type:
          - number
          - 'null'
          description: On held-out labels alone; null without them
        interval:
          type:
          - array
          - 'null'
          description: Its 95% Wilson interval
          items:
            type: number
        held_out:
          type: integer
        label:
          type: string
        precision:
          type:
          - number
          - 'null'
          description: The share of its predictions that are right
        precision_interval:
          type:
          - array
          - 'null'
          items:
            type: number
        recall:
          type:
          - number
          - 'null'
          description: The share of its nodes that are found, which is its `accuracy`
        recall_interval:
          type:
          - array
          - 'null'
          items:
            type: number
        f1:
          type:
          - number
          - 'null'
          description: The harmonic mean of those two
        f1_interval:
          type:
          - array
          - 'null'
          items:
            type: number
      required:
      - accuracy
      - f1
      - f1_interval
      - held_out
      - interval
      - label
      - precision
      - precision_interval
      - recall
      - recall_interval
      additionalProperties: false
    Confusion:
      type: object
      properties:
        labels:
          type: array
          items:
            type: string
        counts:
          description: A row for each true class, and a column for each predicted one
          type: array
          items:
            type: array
            items:
              type: integer
      required:
      - counts
      - labels
      additionalProperties: false
    Metrics:
      type: object
      properties:
        accuracy:
          type:
          - number
          - 'null'
          description: On held-out labels alone; null without them
        interval:
          type:
          - array
          - 'null'
          description: Its 95% Wilson interval
          items:
            type: number
        held_out:
          type: integer
        majority_baseline:
          type:
          - number
          - 'null'
          description: The accuracy of always giving the commonest class
        per_class:
          type: array
          items:
            $ref: '#/components/schemas/ClassAccuracy'
        note:
          type: string
        macro_f1:
          type:
          - number
          - 'null'
          description: The mean F1 of the classes that are held out or predicted
        macro_f1_interval:
          type:
          - array
          - 'null'
          items:
            type: number
        micro_f1:
          type:
          - number
          - 'null'
          description: The F1 of all classes' counts together
        micro_f1_interval:
          type:
          - array
          - 'null'
          items:
            type: number
        confusion:
          anyOf:
          - $ref: '#/components/schemas/Confusion'
          - type: 'null'
        positive:
          type:
          - string
          - 'null'
          description: With two classes, the rarer in training
        roc_auc:
          type:
          - number
          - 'null'
          description: With two classes
        roc_auc_interval:
          type:
          - array
          - 'null'
          items:
            type: number
        average_precision:
          type:
          - number
          - 'null'
          description: Of the `positive` class
        average_precision_interval:
          type:
          - array
          - 'null'
          items:
            type: number
      required:
      - accuracy
      - average_precision
      - average_precision_interval
      - confusion
      - held_out
      - interval
      - macro_f1
      - macro_f1_interval
      - majority_baseline
      - micro_f1
      - micro_f1_interval
      - note
      - per_class
      - positive
      - roc_auc
      - roc_auc_interval
      additionalProperties: false
    UsedLabel:
      type: object
      properties:
        node:
          type: string
        label:
          type: string
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        holdout:
          type: boolean
      required:
      - holdout
      - label
      - node
      additionalProperties: false
    Run:
      type: object
      properties:
        id:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: From 0 to 1
        error:
          type:
          - string
          - 'null'
          description: Why it failed, or what it is waiting out
        error_code:
          description: The code and the values of `error`
          anyOf:
          - $ref: '#/components/schemas/Code'
          - type: 'null'
        created_at:
          type: string
          format: date-time
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        graph_id:
          type: string
        graph_version:
          type: integer
        settings:
          type: object
          description: The model, the seed and the hyperparameters
          additionalProperties: {}
        classes:
          type: array
          description: What it can predict
          items:
            type: string
        device:
          type:
          - string
          - 'null'
        versions:
          type:
          - object
          - 'null'
          description: Of the libraries that trained it
          additionalProperties: {}
        metrics:
          anyOf:
          - $ref: '#/components/schemas/Metrics'
          - type: 'null'
        labels:
          type: array
          description: The exact labels used
          items:
            $ref: '#/components/schemas/UsedLabel'
        losses:
          type:
          - array
          - 'null'
          description: The training loss at each epoch
          items:
            type: number
      required:
      - classes
      - created_at
      - device
      - error
      - error_code
      - graph_id
      - graph_version
      - id
      - labels
      - losses
      - metrics
      - progress
      - settings
      - status
      - versions
      - warning_codes
      - warnings
      additionalProperties: false
    RunSummary:
      type: object
      properties:
        id:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: From 0 to 1
        error:
          type:
          - string
          - 'null'
          description: Why it failed, or what it is waiting out
        error_code:
          description: The code and the values of `error`
          anyOf:
          - $ref: '#/components/schemas/Code'
          - type: 'null'
        created_at:
          type: string
          format: date-time
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        graph_id:
          type: string
        graph_version:
          type: integer
        settings:
          type: object
          description: The model, the seed and the hyperparameters
          additionalProperties: {}
        classes:
          type: array
          description: What it can predict
          items:
            type: string
        device:
          type:
          - string
          - 'null'
        versions:
          type:
          - object
          - 'null'
          description: Of the libraries that trained it
          additionalProperties: {}
        metrics:
          anyOf:
          - $ref: '#/components/schemas/Metrics'
          - type: 'null'
      required:
      - classes
      - created_at
      - device
      - error
      - error_code
      - graph_id
      - graph_version
      - id
      - metrics
      - progress
      - settings
      - status
      - versions
      - warning_codes
      - warnings
      additionalProperties: false
    RunSummaryPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/RunSummary'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    Influence:
      type: object
      properties:
        node:
          type: string
        label:
          type: string
        influence:
          type: number
          description: The chance that a random walk as long as the model is deep ends there
      required:
      - influence
      - label
      - node
      additionalProperties: false
    Prediction:
      type: object
      properties:
        label:
          type: string
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        confidence:
          type: number
        probabilities:
          type: object
          additionalProperties:
            type: number
        hops:
          type:
          - integer
          - 'null'
          description: To the nearest training label; null if there is no path
        node:
          type: string
        influence:
          type: array
          description: 'With `node`: the labels that influence it most'
          items:
            $ref: '#/components/schemas/Influence'
        data:
          type: object
          description: 'With `with_data`: its row of the node table'
          additionalProperties: {}
      required:
      - confidence
      - hops
      - label
      - node
      - probabilities
      additionalProperties: false
    PredictionPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Prediction'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    NewItems:
      type: object
      properties:
        items:
          description: 'Up to 10,000. Each has what the graph''s nodes have: a `text`, `data` or `features`'
          type: array
          items:
            type: object
            properties:
              text:
                type:
                - string
                - 'null'
              data:
                type:
                - object
                - 'null'
                description: A row as the upload had it, by column
              features:
                type:
                - array
                - 'null'
                items:
                  type: number
              neighbours:
                type:
                - array
                - 'null'
                items:
                  type:
                  - string
                  - integer
      required:
      - items
      additionalProperties: false
    NewPrediction:
      type: object
      properties:
        label:
          type: string
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        confidence:
          type: number
        probabilities:
          type: object
          additionalProperties:
            type: number
        hops:
          type:
          - integer
          - 'null'
          description: To the nearest training label; null if there is no path
        node:
          type:
          - string
          - 'null'
          description: 'Null: it is no node of the graph'
      required:
      - confidence
      - hops
      - label
      - node
      - probabilities
      additionalProperties: false
    NewPredictions:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/NewPrediction'
      required:
      - items
      additionalProperties: false
    Report:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        by_hops:
          type: array
          description: Confidence and held-out accuracy by hops from the training set
          items:
            type: object
            additionalProperties: {}
        distances:
          type: array
          description: Embedding distance against graph distance
          items:
            type: object
            additionalProperties: {}
        loss:
          type: array
          description: Loss against embedding distance to the training set
          items:
            type: object
            additionalProperties: {}
        loss_on:
          type: string
          description: '`held_out`, or `predicted` where the loss is against the model''s own guess'
        homophily:
          type: object
          description: The estimated share of edges within a class, beside chance
          additionalProperties: {}
        plots:
          type: object
          description: Each plot's name and its SVG
          additionalProperties:
            type: string
      required:
      - by_hops
      - distances
      - homophily
      - loss
      - loss_on
      - plots
      - warning_codes
      - warnings
      additionalProperties: false
    ScoringForm:
      type: object
      properties:
        run_id:
          type: string
          description: A run of `auto` that learnt from a table
          maxLength: 1000
        nodes:
          description: A table with the columns that the run learnt from
          type: string
          format: binary
        sheet:
          type:
          - string
          - 'null'
          description: The workbook's sheet
          maxLength: 1000
        id_column:
          type:
          - string
          - 'null'
          description: The column that names the rows, if it is not the graph's. `none` numbers them
          maxLength: 1000
        probabilities:
          type:
          - boolean
          - 'null'
          description: Add a column `p(NAME)` for each class
        header:
          type:
          - boolean
          - 'null'
          description: Whether the table's first row names its columns
        delimiter:
          type:
          - string
          - 'null'
          description: What separates a text table's cells
          maxLength: 1000
        encoding:
          type:
          - string
          - 'null'
          description: The text's encoding, such as cp1252
          maxLength: 1000
      required:
      - nodes
      - run_id
      additionalProperties: false
    Scoring:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        id:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: From 0 to 1
        error:
          type:
          - string
          - 'null'
          description: Why it failed, or what it is waiting out
        error_code:
          description: The code and the values of `error`
          anyOf:
          - $ref: '#/components/schemas/Code'
          - type: 'null'
        created_at:
          type: string
          format: date-time
        run_id:
          type: string
        graph_id:
          type: string
        name:
          type: string
          description: The file's
        rows:
          type:
          - integer
          - 'null'
          description: Null until the table has been read
      required:
      - created_at
      - error
      - error_code
      - graph_id
      - id
      - name
      - progress
      - rows
      - run_id
      - status
      - warning_codes
      - warnings
      additionalProperties: false
    ScoringPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Scoring'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    AskingModel:
      type: object
      properties:
        graph_id:
          type: string
          description: The graph whose nodes to ask about
          maxLength: 1000
        llm:
          type: string
          description: One of the `llms` of GET /methods. Its guesses get this name
          maxLength: 200
        k:
          type:
          - integer
          - 'null'
          description: Ask about so many picks of `soft_cover`. Give this or `all`
          minimum: 1
          maximum: 2147483647
        all:
          type:
          - boolean
          - 'null'
          description: Ask about every node
        seed:
          type:
          - integer
          - 'null'
          description: Drives the picks and the choice of examples (default 0)
          minimum: 0
          maximum: 9223372036854775807
        dry_run:
          type:
          - boolean
          - 'null'
          description: 'Only count the calls and estimate the tokens: send nothing, and store nothing'
      required:
      - graph_id
      - llm
      additionalProperties: false
    ChatMessage:
      type: object
      properties:
        role:
          type: string
        content:
          type: string
      required:
      - content
      - role
      additionalProperties: false
    LlmRun:
      type: object
      properties:
        id:
          type:
          - string
          - 'null'
          description: Null for a dry run
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: From 0 to 1
        error:
          type:
          - string
          - 'null'
          description: Why it failed, or what it is waiting out
        error_code:
          description: The code and the values of `error`
          anyOf:
          - $ref: '#/components/schemas/Code'
          - type: 'null'
        created_at:
          type:
          - string
          - 'null'
          format: date-time
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        graph_id:
          type: string
        llm:
          type: string
        k:
          type:
          - integer
          - 'null'
        calls:
          type: integer
          description: The nodes to ask about, with one call each
        answered:
          type: integer
          description: Those that have got a guess
        abstained:
          type: integer
          description: Those whose answer was no class
        refused:
          type: integer
          description: Those that got no answer. Another run asks about them again
        prompt_tokens:
          type: integer
          description: As the server has counted them so far. For a dry run, an estimate of all
        completion_tokens:
          type: integer
          description: Likewise
        messages:
          type: array
          description: 'For a dry run: the first call''s prompt'
          items:
            $ref: '#/components/schemas/ChatMessage'
      required:
      - abstained
      - answered
      - calls
      - completion_tokens
      - created_at
      - error
      - error_code
      - graph_id
      - id
      - k
      - llm
      - progress
      - prompt_tokens
      - refused
      - status
      - warning_codes
      - warnings
      additionalProperties: false
    LlmRunPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/LlmRun'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    GoalInput:
      type: object
      properties:
        max_error:
          type:
          - number
          - 'null'
          description: The share that may be wrong (default 0.05)
          exclusiveMinimum: 0
          exclusiveMaximum: 1
        confidence:
          type:
          - number
          - 'null'
          description: The chance that the promise holds (default 0.95)
          minimum: 0.5
          exclusiveMaximum: 1
        scope:
          type:
          - string
          - 'null'
          enum:
          - accepted
          - dataset
          - null
          description: A share of the whole `dataset`, the default, or of the `accepted` predictions
        min_recall:
          description: For some classes, the least share of their nodes that must be labelled as that class
          type:
          - object
          - 'null'
          additionalProperties:
            type: number
            exclusiveMinimum: 0
            exclusiveMaximum: 1
          maxProperties: 100
        seed:
          type:
          - integer
          - 'null'
          description: Drives the picks and the draws (default 0)
          minimum: 0
          maximum: 9223372036854775807
      additionalProperties: false
    Forecast:
      type: object
      properties:
        low:
          type: integer
        likely:
          type: integer
        high:
          type: integer
      required:
      - high
      - likely
      - low
      additionalProperties: false
    EarlierForecast:
      type: object
      properties:
        low:
          type: integer
        likely:
          type: integer
        high:
          type: integer
        labelled:
          type: integer
          description: The nodes that people had answered by then
      required:
      - high
      - labelled
      - likely
      - low
      additionalProperties: false
    FinishClass:
      type: object
      properties:
        name:
          type: string
        labelled:
          type: integer
          description: Nodes that people have given this class
        predicted:
          type: integer
          description: Other nodes that are predicted to have it
        checked:
          type: integer
          description: Drawn nodes that have it
        missed:
          type: integer
          description: Those of them whose prediction lacks it
        missed_estimate:
          type: integer
          description: The nodes that those stand for. No promise
        min_recall:
          type:
          - number
          - 'null'
          description: As asked
      required:
      - checked
      - labelled
      - min_recall
      - missed
      - missed_estimate
      - name
      - predicted
      additionalProperties: false
    Finish:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        max_error:
          type: number
        confidence:
          type: number
        scope:
          type: string
          enum:
          - accepted
          - dataset
        min_recall:
          type: object
          additionalProperties:
            type: number
        seed:
          type: integer
        state:
          type: string
          enum:
          - learning
          - checking
          - done
        total:
          type: integer
          description: The labels that the data set will have
        labelled:
          type: integer
          description: Nodes that people have answered
        forecast:
          description: The nodes that people will still have to label. No promise
          $ref: '#/components/schemas/Forecast'
        forecasts:
          type: array
          description: Some of those for this target so far, oldest first
          items:
            $ref: '#/components/schemas/EarlierForecast'
        checked:
          type: integer
          description: Drawn nodes that have a blind answer
        tries:
          type: integer
          description: One more each time that the evidence is given up for new predictions
        accepted:
          type: integer
          description: Predictions that the promise covers. There are none until it is done
        error_bound:
          type:
          - number
          - 'null'
          description: 'Once it is done: the share that the errors are bounded by'
        promise:
          type:
          - string
          - 'null'
          description: Once it is done
        classes:
          type: array
          description: The most missed is first
          items:
            $ref: '#/components/schemas/FinishClass'
      required:
      - accepted
      - checked
      - classes
      - confidence
      - error_bound
      - forecast
      - forecasts
      - labelled
      - max_error
      - min_recall
      - promise
      - scope
      - seed
      - state
      - total
      - tries
      - warning_codes
      - warnings
      additionalProperties: false
    Accepting:
      type: object
      properties:
        run_id:
          type: string
          description: The run whose predictions to accept
          maxLength: 1000
        max_error:
          type: number
          description: The share that may be wrong, such as 0.05
          exclusiveMinimum: 0
          exclusiveMaximum: 1
        scope:
          type:
          - string
          - 'null'
          enum:
          - accepted
          - dataset
          - null
          description: A share of the `accepted` predictions, the default, or of the whole `dataset`
        confidence:
          type:
          - number
          - 'null'
          description: The chance that the promise holds (default 0.95)
          minimum: 0.5
          exclusiveMaximum: 1
        audit_size:
          type:
          - integer
          - 'null'
          description: Nodes for people to label. By default 300 at 5%, and more for less or for a large data set
          minimum: 1
          maximum: 10000
        seed:
          type:
          - integer
          - 'null'
          description: Drives the draw (default 0)
          minimum: 0
          maximum: 9223372036854775807
        dry_run:
          type:
          - boolean
          - 'null'
          description: 'Only forecast: draw no audit, and store nothing'
      required:
      - max_error
      - run_id
      additionalProperties: false
    ClassErrors:
      type: object
      properties:
        name:
          type: string
        audited:
          type: integer
          description: Audit nodes that people gave this class
        missed:
          type: integer
          description: Those of them whose prediction lacks it
      required:
      - audited
      - missed
      - name
      additionalProperties: false
    Reopening:
      type: object
      properties:
        at:
          type: string
          format: date-time
        reason:
          type: string
      required:
      - at
      - reason
      additionalProperties: false
    Acceptance:
      type: object
      properties:
        warnings:
          type: array
          description: What else to know, or to check
          items:
            type: string
        warning_codes:
          type: array
          readOnly: true
          description: The code and the values of each of `warnings`
          items:
            $ref: '#/components/schemas/Code'
        id:
          type:
          - string
          - 'null'
          description: Null for a dry run
        created_at:
          type: string
          format: date-time
        graph_id:
          type: string
        run_id:
          type: string
        recommendation_id:
          type:
          - string
          - 'null'
          description: The audit to label
        max_error:
          type: number
        scope:
          type: string
          enum:
          - accepted
          - dataset
        confidence:
          type: number
        seed:
          type: integer
        state:
          type: string
          enum:
          - auditing
          - decided
        unlabelled:
          type: integer
          description: The nodes that it began with, its audit included
        audit_size:
          type: integer
        audit_open:
          type: integer
          description: Audit nodes that no person has answered
        smallest_audit:
          type: integer
          description: The size that the target needs if the audit finds no error
        forecast:
          type: integer
          description: How many should pass. No promise
        forecast_range:
          type: array
          description: Its 10th and 90th percentiles
          items:
            type: integer
        decided_at:
          type:
          - string
          - 'null'
          format: date-time
        errors:
          type:
          - integer
          - 'null'
          description: Audit nodes that count against the run
        accepted:
          type:
          - integer
          - 'null'
        threshold:
          type:
          - number
          - 'null'
          description: The lowest confidence among the accepted
        remaining:
          type:
          - integer
          - 'null'
          description: Nodes that are neither accepted nor settled by people
        error_bound:
          type:
          - number
          - 'null'
          description: The share that the audit bounds the errors by
        promise:
          type:
          - string
          - 'null'
        contradicted:
          type: integer
          description: Predictions that passed, and that people have since settled otherwise
        withdrawn:
          type: boolean
          description: Whether those are more than the audit allowed for. Nothing is then accepted
        classes:
          type: array
          description: Once it is decided. The most missed is first
          items:
            $ref: '#/components/schemas/ClassErrors'
        missed_classes:
          type: array
          description: Those that are mostly missed. Nothing is then accepted
          items:
            type: string
        reopened:
          type: array
          description: What changed after the first decision
          items:
            $ref: '#/components/schemas/Reopening'
      required:
      - accepted
      - audit_open
      - audit_size
      - classes
      - confidence
      - contradicted
      - created_at
      - decided_at
      - error_bound
      - errors
      - forecast
      - forecast_range
      - graph_id
      - id
      - max_error
      - missed_classes
      - promise
      - recommendation_id
      - remaining
      - reopened
      - run_id
      - scope
      - seed
      - smallest_audit
      - state
      - threshold
      - unlabelled
      - warning_codes
      - warnings
      - withdrawn
      additionalProperties: false
    AcceptancePage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Acceptance'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    DatasetRow:
      type: object
      properties:
        node:
          type: string
        label:
          type:
          - string
          - 'null'
        labels:
          type:
          - array
          - 'null'
          description: 'With `multi_label`: the classes'
          items:
            type: string
        source:
          type:
          - string
          - 'null'
          enum:
          - vote
          - accepted
          - predicted
          - null
        confidence:
          type:
          - number
          - 'null'
          description: Of a run's prediction
        data:
          type: object
          description: Its row of the node table
          additionalProperties: {}
      required:
      - confidence
      - data
      - label
      - node
      - source
      additionalProperties: false
    DatasetRowPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/DatasetRow'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    ClassCount:
      type: object
      properties:
        name:
          type: string
        count:
          type: integer
      required:
      - count
      - name
      additionalProperties: false
    RunProgress:
      type: object
      properties:
        id:
          type: string
        created_at:
          type: string
          format: date-time
        graph_version:
          type: integer
        model:
          type: string
        labels:
          type: integer
          description: Those that it learnt from
        metrics:
          $ref: '#/components/schemas/Metrics'
        changed:
          type:
          - number
          - 'null'
          description: The share of predictions that differ from the run before
        stale:
          type: boolean
          description: Whether the votes or the graph have changed since
      required:
      - changed
      - created_at
      - graph_version
      - id
      - labels
      - metrics
      - model
      - stale
      additionalProperties: false
    Unseen:
      type: object
      properties:
        share:
          type:
          - number
          - 'null'
          description: The chance that a node is of a class that no label has
        random_labels:
          type: integer
        note:
          type: string
      required:
      - note
      - random_labels
      - share
      additionalProperties: false
    AuditProgress:
      type: object
      properties:
        drawn:
          type: integer
          description: The picks of all audits that measure accuracy
        answered:
          type: integer
      required:
      - answered
      - drawn
      additionalProperties: false
    Advice:
      type: object
      properties:
        action:
          type: string
          enum:
          - go_on
          - find_classes
          - review
          - audit
          - finish
        reason:
          type: string
      required:
      - action
      - reason
      additionalProperties: false
    Progress:
      type: object
      properties:
        nodes:
          type: integer
        statuses:
          type: object
          description: The nodes of each, and the `unlabelled`
          additionalProperties:
            type: integer
        classes:
          type: array
          items:
            $ref: '#/components/schemas/ClassCount'
        runs:
          type: array
          description: The last 50, oldest first
          items:
            $ref: '#/components/schemas/RunProgress'
        unseen:
          $ref: '#/components/schemas/Unseen'
        audit:
          $ref: '#/components/schemas/AuditProgress'
        finish:
          description: As GET /graphs/{id}/finish gives it
          anyOf:
          - $ref: '#/components/schemas/Finish'
          - type: 'null'
        advice:
          $ref: '#/components/schemas/Advice'
      required:
      - advice
      - audit
      - classes
      - finish
      - nodes
      - runs
      - statuses
      - unseen
      additionalProperties: false
    FailedCheck:
      type: object
      properties:
        node:
          type: string
        predicted:
          type: array
          description: The class that was predicted, or the classes
          items:
            type: string
        answered:
          type:
          - array
          - 'null'
          description: What people said. Null if they gave no label
          items:
            type: string
        data:
          type: object
          description: Its row of the node table
          additionalProperties: {}
      required:
      - answered
      - data
      - node
      - predicted
      additionalProperties: false
    FailedChecks:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/FailedCheck'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
        total:
          type: integer
          description: Those on all pages
      required:
      - items
      - next
      - total
      additionalProperties: false
    BatchForm:
      type: object
      properties:
        budget:
          type:
          - number
          - 'null'
          description: The most to spend, in the unit of `cost_column`
          minimum: 0
        cost_column:
          type:
          - string
          - 'null'
          description: The column of the node table with each node's cost
          maxLength: 1000
        importance_column:
          type:
          - string
          - 'null'
          description: The column of the node table with what each target counts for
          maxLength: 1000
        k:
          type:
          - integer
          - 'null'
          description: How many new nodes to pick. Give this, `g` or `budget`
          minimum: 1
          maximum: 2147483647
        g:
          type:
          - number
          - 'null'
          description: The fraction of the targets to cover, with a minimal set
          exclusiveMinimum: 0
          maximum: 1
        r:
          type:
          - integer
          - 'null'
          description: The radius in hops (default 2)
          minimum: 0
          maximum: 2147483647
        strategy:
          type:
          - string
          - 'null'
          enum:
          - cover
          - soft_cover
          - find
          - review
          - median
          - random
          - degree
          - pagerank
          - centrality
          - clustering
          - finish
          - null
          description: How to pick (default `cover`)
        labelled:
          description: 'Already labelled: their balls count as covered. The graph''s stored labels are added'
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        exclude:
          description: Never pick these
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        candidates:
          description: Pick only among these
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        targets:
          description: 'Only these need covering (default: all)'
          type:
          - array
          - 'null'
          items:
            type:
            - string
            - integer
        seed:
          type:
          - integer
          - 'null'
          description: Breaks ties and drives sampling (default 0)
          minimum: 0
          maximum: 9223372036854775807
        engine:
          type:
          - string
          - 'null'
          enum:
          - auto
          - igraph
          - compiled
          - sampled
          - null
          description: '`igraph` and `compiled` are exact; `auto` samples where balls are huge'
        optimize:
          type:
          - boolean
          - 'null'
          description: Improve on greedy, and try to prove the optimum
        time_limit:
          type:
          - number
          - 'null'
          description: Seconds that `optimize` may take (default 10)
          exclusiveMinimum: 0
        reserve:
          type:
          - number
          - 'null'
          description: Seconds to hold the picks, so that other callers get other nodes
          minimum: 0
        audit:
          type:
          - boolean
          - 'null'
          description: 'With the strategy `random`: hold the labels of these picks out of training'
        annotator:
          type:
          - string
          - 'null'
          description: Leave out the nodes that this person skipped
          maxLength: 1000
        class:
          type:
          - string
          - 'null'
          description: 'With the strategy `find`: the class to find'
          maxLength: 200
        with_data:
          type:
          - boolean
          - 'null'
          description: Give each pick's row of the node table
        files:
          type: array
          description: Graph files, or one zip of them
          items:
            description: A graph
            type: string
            format: binary
        header:
          type:
          - boolean
          - 'null'
          description: Whether the table's first row names its columns
        delimiter:
          type:
          - string
          - 'null'
          description: What separates a text table's cells
          maxLength: 1000
        encoding:
          type:
          - string
          - 'null'
          description: The text's encoding, such as cp1252
          maxLength: 1000
        format:
          type:
          - string
          - 'null'
          enum:
          - csv
          - tsv
          - edgelist
          - parquet
          - xlsx
          - graphml
          - gexf
          - gml
          - pajek
          - mtx
          - json
          - npy
          - npz
          - adjlist
          - dl
          - null
          description: The graph file's format, where it is not detected
        source:
          type:
          - string
          - 'null'
          description: The column of each edge's one end, by name or by number from 1
          maxLength: 1000
        target:
          type:
          - string
          - 'null'
          description: The column of each edge's other end
          maxLength: 1000
        sheet:
          type:
          - string
          - 'null'
          description: The workbook's sheet
          maxLength: 1000
        two_mode:
          type:
          - boolean
          - 'null'
          description: The two ends of an edge are different kinds of node, and each id gets its kind as a prefix.
            By default, only where a file declares that and its sides share ids
        weight_column:
          type:
          - string
          - 'null'
          description: The column or attribute with each edge's weight. With any name, a matrix's entries are the
            weights, as is a third item after each pair of ids in JSON
          maxLength: 1000
        directed:
          type:
          - boolean
          - 'null'
          description: Whether to keep the edges' direction. By default it is kept, unless the file declares none,
            lists every edge both ways, or always has the lower id first
        partial_features:
          type:
          - boolean
          - 'null'
          description: Nodes without a row of features, or without a text, take their neighbours'
        id_column:
          type:
          - string
          - 'null'
          description: The id column of `nodes` and `features`. `none` numbers the rows
          maxLength: 1000
        text_column:
          type:
          - string
          - 'null'
          description: 'A column of `nodes` to make features of: by `encoder`, or else by TF-IDF'
          maxLength: 1000
        feature_columns:
          type:
          - array
          - 'null'
          description: 'The columns of `nodes` to learn from: numbers, categories, dates and texts. `all` is every
            usable one, which is the default with neither `features` nor `text_column`. `none` is none'
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
        encoder:
          type:
          - string
          - 'null'
          description: 'A sentence encoder: `default`, `multilingual`, or another in LABELCOVER_ENCODERS'
          maxLength: 1000
        neighbours:
          type:
          - integer
          - 'null'
          description: Without `file`, how many nearest neighbours to link each node to (default 10, or 5 with `encoder`)
          minimum: 1
          maximum: 1000
        keep_columns:
          type:
          - string
          - 'null'
          description: Columns of `features` to learn from though they may be the answers, between commas
          maxLength: 1000
        hidden_columns:
          type:
          - array
          - 'null'
          description: Columns never to show to an invitation, beside those named like labels or hidden before
          items:
            type: string
            description: A column. In a form, several between commas
            maxLength: 1000
      required:
      - files
      additionalProperties: false
    Batch:
      type: object
      properties:
        id:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        progress:
          type: number
          description: From 0 to 1
        error:
          type:
          - string
          - 'null'
          description: Why it failed, or what it is waiting out
        error_code:
          description: The code and the values of `error`
          anyOf:
          - $ref: '#/components/schemas/Code'
          - type: 'null'
        created_at:
          type: string
          format: date-time
        total:
          type: integer
        done:
          type: integer
          description: Items that succeeded
        failed:
          type: integer
      required:
      - created_at
      - done
      - error
      - error_code
      - failed
      - id
      - progress
      - status
      - total
      additionalProperties: false
    BatchPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Batch'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    Item:
      type: object
      properties:
        name:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        graph_id:
          type:
          - string
          - 'null'
        recommendation_id:
          type:
          - string
          - 'null'
        error:
          type:
          - string
          - 'null'
        error_code:
          anyOf:
          - $ref: '#/components/schemas/Code'
          - type: 'null'
      required:
      - error
      - error_code
      - graph_id
      - name
      - recommendation_id
      - status
      additionalProperties: false
    ItemPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Item'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page
      required:
      - items
      - next
      additionalProperties: false
    Up:
      type: object
      properties:
        status:
          type: string
      required:
      - status
      additionalProperties: false
    Setup:
      type: object
      properties:
        schema:
          type:
          - string
          - 'null'
          description: The project's labelling config
    ModelVersion:
      type: object
      properties:
        model_version:
          type: string
      required:
      - model_version
      additionalProperties: false
    Tasks:
      type: object
      properties:
        tasks:
          description: Tasks whose `data` has a `node_id`
          type: array
          items: {}
        label_config:
          type:
          - string
          - 'null'
          description: The project's labelling config
      required:
      - tasks
    Guesses:
      type: object
      properties:
        model_version:
          type: string
        results:
          type: array
          description: 'For each task in turn: a prediction, or `[]` for none'
          items: {}
      required:
      - model_version
      - results
      additionalProperties: false
    Event:
      type: object
      properties:
        action:
          type:
          - string
          - 'null'
          description: Such as ANNOTATION_CREATED or START_TRAINING. Unknown ones are ignored
          maxLength: 1000
      additionalProperties: true
    Handled:
      type: object
      properties:
        status:
          type: string
        rejected:
          type: array
          description: Annotations that could not be votes
          items:
            $ref: '#/components/schemas/RejectedRow'
        run_id:
          type: string
          description: The run that START_TRAINING queued
      required:
      - status
      additionalProperties: false
    Catalogue:
      type: object
      properties:
        codes:
          type: object
          description: The sentence of each code, with each of its `values` in braces
          additionalProperties:
            type: string
      required:
      - codes
      additionalProperties: false
    Strategy:
      type: object
      properties:
        name:
          type: string
        summary:
          type: string
        optimises:
          type: boolean
          description: Whether it takes `g` and `optimize`
        weighs:
          type: boolean
          description: Whether it takes `budget`, `cost_column` and `importance_column`
        uniform:
          type: boolean
          description: Whether it takes `audit`
        needs_class:
          type: boolean
          description: Whether it needs `class`
        revisits:
          type: boolean
          description: Whether it picks among the nodes that have votes
      required:
      - name
      - needs_class
      - optimises
      - revisits
      - summary
      - uniform
      - weighs
      additionalProperties: false
    Model:
      type: object
      properties:
        name:
          type: string
        summary:
          type: string
        settings:
          type: object
          description: Those that it takes beside `seed` and `device`, with their defaults
          additionalProperties: {}
      required:
      - name
      - settings
      - summary
      additionalProperties: false
    Methods:
      type: object
      properties:
        strategies:
          type: array
          items:
            $ref: '#/components/schemas/Strategy'
        models:
          type: array
          items:
            $ref: '#/components/schemas/Model'
        encoders:
          type: array
          description: None without the `text` extra
          items:
            type: string
        llms:
          type: array
          description: The language models that the operator has named
          items:
            type: string
      required:
      - encoders
      - llms
      - models
      - strategies
      additionalProperties: false
    Health:
      type: object
      properties:
        status:
          type: string
        version:
          type: string
      required:
      - status
      - version
      additionalProperties: false
    Ready:
      type: object
      properties:
        status:
          type: string
        workers:
          type: integer
          description: Live workers on all machines. With none, jobs wait
      required:
      - status
      - workers
      additionalProperties: false
  responses:
    Problem:
      description: '400, 415 or 422: bad input. 401 or 403: no access. 404: unknown. 409: wrong state. 413: past
        a limit. 429 or 503: busy, with Retry-After.'
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
    basic:
      type: http
      scheme: basic
