<feed/>
