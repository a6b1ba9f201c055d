"""What is known of each activity in the built-in vocabularies. Model-labelled."""
